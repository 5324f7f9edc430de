"""Kneser-Ney n-gram models: counting, smoothing, storing and querying them."""
