import polars as pl

from dbics.jobs.building.novelty import familiar_shares

CORPUS = [
    "Returns the number of items in the list.",
    "Returns the number of items in the list, or zero.",
    "A quite different remark about penguins.",
    "Save",
]


def test_a_near_repeat_is_familiar_and_a_new_sentence_is_not():
    repeat, _, novel, short = familiar_shares(CORPUS, pl.Series(CORPUS))
    assert repeat > 0.5 and novel == 0 and short == 1


def test_a_corpus_of_labels_alone_has_no_stretches():
    assert familiar_shares(["Save"], pl.Series(["Save", "Open"])) == [1.0]
