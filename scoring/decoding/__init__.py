"""A phrase-based stack decoder (Koehn et al. 2003) with cube pruning.

`Decoder.decode` takes a batch of sentences through four steps:

1. `options` finds the phrase pairs that may translate each source span.
2. `problem` packs them and the models' arrays for the compiled search.
3. `search` fills each sentence's stacks, and `derivations` reads the n best out of them.
4. `translations` presents those as text, links and feature values.
"""
