"""`best`: the project's own model, which reads the whole tree and the whole translation."""
