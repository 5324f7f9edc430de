"""Which words of a corpus carry meaning, and which words of the other language can carry it on."""
