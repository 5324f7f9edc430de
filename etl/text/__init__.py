"""From bytes to tokens, words and ids."""
