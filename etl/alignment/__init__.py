"""IBM-1, HMMs trained to agree, and symmetrisation."""
