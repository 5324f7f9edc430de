"""Numbers in a text: their values, whether a translation keeps them, and their separators."""
