"""Numbers: comparing those of a pair, and writing them as a corpus does."""

from collections import Counter

import pytest

from dbics.etl.writing.numerals.comparison import unmatched_numbers
from dbics.etl.writing.orthography.linked_pair import LinkedPair
from dbics.etl.writing.orthography.orthography import Orthography, observe_orthography
from dbics.etl.writing.segmentation.segmenter import Segmenter, join_tokens


@pytest.mark.parametrize(
    ("source", "target", "lost", "added"),
    [
        ("1,000.5 at 5 p.m., and 12", "1 000,5 à 17 h, et 21", ["12"], ["21"]),
        ("USD1,000", "1 000 USD", [], []),
        ("2.5", "25", ["2.5"], ["25"]),
        ("3 of 3", "3 sur 4", ["3"], ["4"]),
        ("03/05/2024", "5.3.2024", [], []),
        ("1-2万", "10,000 to 20,000", [], []),
        ("3月", "March", [], []),
        ("1.5", "١٫٥", [], []),
    ],
)
def test_the_numbers_that_one_side_lacks(source, target, lost, added):
    sides = zip((source, target), unmatched_numbers(source, target), strict=True)
    found = [[text[each.start : each.end] for each in numbers] for text, numbers in sides]
    assert found == [lost, added]


def copied(text, languages, corpus=()):
    """A text as a system would write it, if it copied each word."""
    segmenter = Segmenter(languages[0])
    counts = Counter()
    for source, target in corpus:
        tokens = segmenter.split(target).tokens
        words = [token.word for token in tokens]
        pair = LinkedPair.from_links(segmenter.split(source).tokens, words, [])
        counts.update(observe_orthography(pair, tokens, languages[0]))
    rising = sorted(counts, key=counts.get)
    choices = {context: mark for context, mark in rising if context.startswith(("thou", "dec"))}
    tokens = segmenter.split(text).tokens
    links = [(position, position) for position in range(len(tokens))]
    pair = LinkedPair.from_links(tokens, [token.word for token in tokens], links)
    return join_tokens(Orthography(choices, *languages).finish(pair))


@pytest.mark.parametrize(
    ("languages", "text", "written"),
    [
        (("en", "fr"), "The limit is 1,000 rows or 2.5 MB.", "1\u202f000 rows or 2,5 MB."),
        (("en", "de"), "Pay $1,250.50, €9.99 or 0.5%.", "$1.250,50, €9,99 or 0,5%."),
        (("en", "de"), "Add 2.5kg or 1.5 million.", "2,5kg or 1,5 million."),
        (("en", "de"), "See 3.11 in Python 3.12 bytes, 1.2.3 and `1,000`.", None),
        (("en", "de"), "Come at 5.30 pm on 28.11.", None),
        (("en", "de-CH"), "Add 2.5 kg.", None),
        (("de", "en"), "Es sind 1.000 oder 2,5 in 3.11.", "1,000 oder 2.5 in 3.11."),
        (("en", "tlh"), "Add 1,000 kg.", None),
        (("", "fr"), "Add 1,000 kg.", None),
    ],
)
def test_where_the_corpus_is_silent_only_a_clear_quantity_changes(languages, text, written):
    assert copied(text, languages).endswith(written or text)


@pytest.mark.parametrize(
    ("corpus", "written"),
    [
        ([("20,000 at 1.5 seconds", "20,000 à 1.5 secondes")], "1,000 35,000 2.5 MB 0.4"),
        ([("2,000 or 20,000", "2000 ou 20'000")], "1000 35'000 2,5 MB 0.4"),
        (
            [("is 0.7 in version 1.2", "vaut 0,7 en version 1.2")],
            "1\u202f000 35\u202f000 2,5 MB 0,4",
        ),
    ],
)
def test_the_corpus_decides_each_separator(corpus, written):
    text = "{} or {} or {} {} or {} in version 3.4 of Foo 5.6"
    given = text.format("1,000", "35,000", "2.5", "MB", "0.4")
    assert copied(given, ("en", "fr"), corpus) == text.format(*written.split(" "))
