"""A phrase-based stack decoder (Koehn et al. 2003) with cube pruning."""
