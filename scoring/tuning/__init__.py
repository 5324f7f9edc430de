"""Choosing feature weights for BLEU."""
