"""How an aligned pair becomes the sequence of tokens that a counted model learns."""
