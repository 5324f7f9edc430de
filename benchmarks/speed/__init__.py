"""Each task beside its peer, on the same cores, with peak memory and a check of the results."""
