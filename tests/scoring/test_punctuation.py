import pytest

from dbics.etl.writing.punctuation import LinkedWords, mend_punctuation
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
    ],
)
def test_brackets_come_in_pairs_and_a_label_keeps_its_ending(source, words, links, mended):
    sentence = SourceSentence(Segmenter("en").split(source).tokens)
    pairs = [list(map(int, link.split("-"))) for link in links.split()]
    found = mend_punctuation(sentence, LinkedWords(words.split(), pairs))
    assert " ".join(found.words) == mended
    for source_position, target_position in found.links:
        assert sentence.words[source_position] == found.words[target_position].lower()
