"""Makes a translation's words agree, by choosing among the forms that the corpus has of each."""
