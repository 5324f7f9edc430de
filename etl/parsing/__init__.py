"""From text to tokens, tags and trees, with Stanza or spaCy."""
