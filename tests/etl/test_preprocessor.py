"""A folder's manifest alone says how its text is cut and finished."""

import pickle

import pytest
from upath import UPath

from dbics.etl import extract
from dbics.etl.writing.preprocessing import load_preprocessor, with_recorded_defaults
from dbics.etl.writing.punctuation import LinkedWords
from dbics.schemas.settings import DecodeSettings
from tests.writing import write

LINE = "Don't open <b>a_file</b>."
CORPORA = {
    "unicode": {"raw": True},
    "moses": {"raw": True, "segmenter": "moses"},
    "given": {},
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    work = tmp_path_factory.mktemp("kinds")
    text = write(work / "text", f"{LINE} Close it.\nWe open it.\n" * 5)
    common = {"source": text, "target": text, "parser": "none", "language": "en"}
    for kind, options in CORPORA.items():
        extract(**common, **options, target_language="en", out=work / kind)
    return {kind: UPath(work / kind) for kind in CORPORA}


@pytest.mark.parametrize(
    ("kind", "words", "finished", "sentence_count"),
    [
        ("unicode", "don 't open CODE .", LINE, 2),
        ("moses", "Don 't open < b > a _ file < / b > .", "Don't open < b > a _ file < / b >.", 2),
        ("given", LINE, LINE, 1),
    ],
)
def test_each_kind_cuts_and_finishes_as_its_corpus_was(
    folders, kind, words, finished, sentence_count
):
    preprocessor = pickle.loads(pickle.dumps(load_preprocessor(folders[kind])))
    (sentence,) = preprocessor.cut_sources([LINE])
    seen = ["CODE" if token.is_protected else token.word for token in sentence.tokens]
    assert " ".join(seen) == words
    assert len(preprocessor.split_sentences(f"{LINE} Close it.", "en")) == sentence_count

    copied = [token.text if token.is_protected else token.word for token in sentence.tokens]
    translation = LinkedWords(copied, [[position, position] for position in range(len(copied))])
    finish = preprocessor.finish_like_corpus(escapes=False)
    assert preprocessor.finish(sentence, translation, finish).text == finished


def test_a_flag_beats_the_record(folders):
    recorded = with_recorded_defaults(DecodeSettings(), folders["unicode"], named={})
    assert (recorded.language, recorded.segmenter, recorded.parser) == ("en", "unicode", "none")
    named = with_recorded_defaults(DecodeSettings(), folders["unicode"], {"segmenter": "moses"})
    assert (named.language, named.segmenter) == ("en", "moses")
