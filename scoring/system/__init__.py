"""A loaded system: its files, its memory, and the translation of sentences by its models."""
