"""Opening inputs, and writing outputs that appear whole or not at all."""
