"""A data folder as a network reads it: vocabularies, streams, shuffling and noise."""
