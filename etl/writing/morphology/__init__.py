"""Source words that the corpus lacks, read as regular forms or compounds of words that it has."""
