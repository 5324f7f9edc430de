"""Decoders' n-best lists, and the weights of their features."""
