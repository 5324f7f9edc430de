"""Improves another engine's translations: reranks its candidates, or combines them."""
