"""Translates documents and catalogues: the text changes, and the rest of the file does not."""
