"""Trained models as columns over hypotheses."""
