"""Improves another engine's translations: reranks, edits or rebuilds its candidates."""
