"""Choosing feature weights for BLEU: on a fixed pool of hypotheses, or by decoding in rounds."""
