"""Word alignment: IBM Model 1, two HMMs trained to agree, and their symmetrisation."""
