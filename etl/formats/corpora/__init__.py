"""Corpora as people have them: translation memories, catalogues and tables, read as pairs."""
