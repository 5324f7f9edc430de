"""BLEU, TER and chrF against references, and the significance of a difference."""
