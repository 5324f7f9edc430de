"""Glossaries: their entries, the terms that they match, and the forms that those take."""
