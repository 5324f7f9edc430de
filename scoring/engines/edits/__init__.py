"""Edits to an engine's translation: proposing them, and weighing the evidence for each."""
