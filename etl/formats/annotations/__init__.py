"""What other tools say of a corpus's sentences: trees, links and tags."""
