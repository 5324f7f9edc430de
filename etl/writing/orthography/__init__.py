"""How the target language is written, as learnt from the corpus: case, spacing and apostrophes."""
