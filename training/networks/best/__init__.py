"""`best`: the project's own model, which reads the whole source and the whole translation.

An encoder gives each source word a vector. A decoder reads the translation from the left, and at
each step predicts a source position and then the target word that translates it.
"""
