"""Text files as numbered lines, and lines as fields and tokens."""
