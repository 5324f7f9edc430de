"""Phrase and reordering tables: extracting, scoring, storing and converting them."""
