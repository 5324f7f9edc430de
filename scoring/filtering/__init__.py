"""Finds the bad pairs of a corpus: `score` and `filter`."""
