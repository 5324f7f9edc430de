from unicodedata import normalize

import pytest

from dbics.etl.writing.morphology.known_words import KnownWord
from dbics.etl.writing.orthography.counts import observe_counts
from dbics.etl.writing.orthography.linked_pair import LinkedPair
from dbics.etl.writing.punctuation import LinkedWords, mend_counts, mend_punctuation
from dbics.etl.writing.segmentation.segmenter import Segmenter
from dbics.etl.writing.source_sentence import SourceSentence


@pytest.mark.parametrize(
    ("source", "words", "links", "mended"),
    [
        ("a (b c) d", "A ( B C D", "0-0 1-1 2-2 3-3 5-4", "A ( B C ) D"),
        ("a (b c) d", "A B C ) D", "0-0 2-1 3-2 4-3 5-4", "A ( B C ) D"),
        ("a b", "A ( B", "0-0 1-2", "A B"),
        ("a (b) c", "A ( B ) C", "0-0 1-1 2-2 3-3 4-4", "A ( B ) C"),
        ("1) a", "1 ) A", "0-0 1-1 2-2", "1 ) A"),
        ("a b:", "B : A", "0-2 1-0 2-1", "B A :"),
        ("a?", "A ? ? ?", "0-0 1-1", "A ?"),
        ("a??", "A ? ?", "0-0 1-1 2-2", "A ? ?"),
        ("a b?", "A B", "0-0 1-1", "A B ？"),
        ("a b.", "A B", "0-0 1-1", "A B"),
        ("a b", "A : B ...", "0-0 1-2", "A B"),
        ("a b:", "A : B :", "0-0 1-2 2-3", "A B :"),
        ("5 a", "A : 5", "0-2 1-0", "A : 5"),
        ("a3-b c", "b a3 - C", "2-0 0-1 1-2 3-3", "a3 - b C"),
        ("a3-b c", "a3 C - b", "0-0 3-1 1-2 2-3", "a3 - b C"),
        ("a3-b c", "C b a3", "3-0 2-1 0-2", "C b a3"),
        ("a3 - b", "b - a3", "2-0 1-1 0-2", "b - a3"),
        ("a && b", "A AND B", "0-0 1-1 2-2", "A & B"),
        ("a && b", "A B", "0-0 2-1", "A & B"),
    ],
)
def test_a_translation_has_its_source_s_marks_and_no_stray_ones(source, words, links, mended):
    sentence, translation = linked(source, words, links)
    found = mend_punctuation(sentence, translation, {"?": KnownWord(9, "？")})
    assert " ".join(found.words) == mended
    for source_position, target_position in found.links:
        word = normalize("NFKC", found.words[target_position].lower())
        assert sentence.words[source_position] == word


@pytest.mark.parametrize(
    ("source", "words", "links", "mended"),
    [
        ("12 cats sleep", "les chats 12 dorment", "1-1 0-2 2-3", "12 chats dorment"),
        ("%d cats", "les chats ⟦placeholder⟧", "1-0 1-1 0-2", "⟦placeholder⟧ chats"),
        ("feed 5 old cats", "nourrir chats âgés 5", "0-0 3-1 2-2 1-3", "nourrir 5 chats âgés"),
        ("2 cats sleep", "les chats de 2 dorment", "1-1 0-3 2-4", "2 chats dorment"),
        ("Python 3 books", "livres python 3", "2-0 0-1 1-2", "livres python 3"),
        ("404 pages", "pages 404", "1-0 0-1", "pages 404"),
        ("5 cats", "кошек : 5", "1-0 0-2", "кошек : 5"),
    ],
)
def test_a_count_goes_before_its_noun_if_the_corpus_has_it_there(source, words, links, mended):
    sentence, translation = linked(source, words, links)
    assert (
        " ".join(mend_counts(sentence, translation, habit("3 chiens", "0-0 1-1")).words) == mended
    )
    assert mend_counts(sentence, translation, habit("mbwa 3", "0-1 1-0")) == translation


def linked(source, words, links):
    pairs = [list(map(int, link.split("-"))) for link in links.split()]
    return SourceSentence(Segmenter("en").split(source).tokens), LinkedWords(words.split(), pairs)


def habit(words, links):
    sentence, translation = linked("3 dogs", words, links)
    return dict(observe_counts(LinkedPair.from_links(sentence.tokens, *translation)))
