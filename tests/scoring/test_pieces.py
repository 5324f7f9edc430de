"""Subword pieces in lists, sources and models, and text that is cut to match a model."""

import io

import pytest
import sentencepiece
from upath import UPath

from dbics.etl import extract
from dbics.etl.text.subwords import join_subwords
from dbics.schemas import DbicsError
from dbics.schemas.sentences import Text, Trees
from dbics.scoring import rerank, rescore
from dbics.scoring.nbest import lists
from dbics.scoring.nbest.hypotheses import read_hypotheses
from dbics.scoring.nbest.sources import SourceSentences
from dbics.scoring.scorers import Scorers
from dbics.training import export_arpa, import_arpa, train
from tests.plain import files
from tests.writing import conllu, flags, write

SOURCE = "老师 买 了 老 医生 的 汽车 。"
TARGET = "the teacher bought the elderly doctor 's car ."


def as_bpe(line):
    """Cuts the last character off each word that has several."""
    return " ".join(f"{word[:-1]}@@ {word[-1]}" if word[1:] else word for word in line.split())


def as_sentencepiece(line):
    return " ".join(f"▁{word[:-1]} {word[-1]}" if word[1:] else f"▁{word}" for word in line.split())


def nbest(folder, *texts):
    lines = [f"{number} ||| {text} ||| F= 0 ||| 0\n" for number, text in enumerate(texts)]
    return write(folder / "list", "".join(lines))


def whole_words(folder, *texts):
    weights = write(folder / "weights", "F= 1")
    rerank(nbest=nbest(folder, *texts), weights=weights, whole_words=True, out=folder / "out")
    return (folder / "out").read_bytes().decode().split("\n")[:-1]


def added_features(folder, model, source, target, **options):
    text = write(folder / "source", f"{source}\n")
    rescore(nbest=nbest(folder, target), source=text, model=model, out=folder / "out", **options)
    (entry,) = files.entries(folder / "out")
    return {name: values[0] for name, values in entry[2].items() if name != "F"}


def train_on_text(folder, toy, cut_source, cut_target, models, **settings):
    texts = {}
    for side, cut in (("source", cut_source), ("target", cut_target)):
        lines = list(files.lines(toy[side]))[:400]
        texts[side] = write(folder / side, "".join(f"{cut(line)}\n" for line in lines))
    extract(**texts, parser="none", out=folder / "data", **settings)
    for model in models:
        train(data=folder / "data", model=model, out=folder / model)
    return folder


@pytest.fixture(scope="module", params=[as_bpe, as_sentencepiece])
def cut(request):
    return request.param


@pytest.fixture(scope="module")
def of_pieces(cut, toy, tmp_path_factory):
    return train_on_text(tmp_path_factory.mktemp("pieces"), toy, cut, cut, ["lm", "bilm"])


@pytest.fixture(scope="module")
def of_words(toy, tmp_path_factory):
    return train_on_text(tmp_path_factory.mktemp("words"), toy, str, str, ["osm"])


@pytest.mark.parametrize(
    ("pieces", "words"),
    [
        ("▁caf <0xC3> <0xA9> ▁open", "café open"),
        ("▁ <0xE4> <0xB8> <0xAD> <0xF0> <0x9F> <0x98> <0x80> !", "中😀!"),
        ("▁caf &lt;0xc3&gt; &lt;0xa9&gt;", "café"),
        ("▁cut <0xC3> ▁short", "cut\ufffd short"),
        ("▁one <0x0D> <0x0A> line ▁ ▁only <0x0A>", "one line only"),
        ("byte <0xC3> of un@@ known", "byte <0xC3> of unknown"),
    ],
)
def test_byte_pieces_become_their_characters(tmp_path, pieces, words):
    assert whole_words(tmp_path, pieces) == [words]


def test_joining_undoes_sentencepiece():
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([TARGET]),
        model_writer=model,
        vocab_size=300,
        hard_vocab_limit=False,
        byte_fallback=True,
        minloglevel=2,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    lines = ["the café 中文 teacher", "Ünïcödé 😀 <0x41> car", "", "สวัสดี"]
    words, _ = join_subwords(Text.from_lists(processor.encode(lines, out_type=str)))
    assert words.to_lists() == [line.split() for line in lines]


def test_the_first_block_settles_the_scheme_of_a_list(tmp_path, monkeypatch):
    monkeypatch.setattr(lists, "_BLOCK_LINES", 2)
    assert whole_words(tmp_path, "▁a b", "▁c", "d e ▁f") == ["ab", "c", "de f"]
    assert whole_words(tmp_path, "a b", "c", "▁ is a bar") == ["a b", "c", "▁ is a bar"]
    assert whole_words(tmp_path, "a b", "c", "d@@ e") == ["a b", "c", "de"]


def test_the_first_block_settles_the_scheme_of_a_source(tmp_path, monkeypatch):
    monkeypatch.setattr("dbics.scoring.nbest.sources._BLOCK_SENTENCES", 2)
    source = UPath(write(tmp_path / "source", "▁a b\n▁caf <0xC3> <0xA9>\nd e ▁f\n"))
    words = SourceSentences.read(None, source).table["source"].to_pylist()
    assert words == [["ab"], ["café"], ["de", "f"]]


def test_one_word_with_the_mark_leaves_the_others_their_tags(tmp_path):
    lines = "0 ||| a b ||| F= 0 ||| 0 ||| Tags= A B\n0 ||| c@@ d e ||| F= 0 ||| 0 ||| Tags= C D E\n"
    entries, _ = lists.open_nbest(UPath(write(tmp_path / "list", lines)))
    sources = SourceSentences.read(None, UPath(write(tmp_path / "source", "x\n")))
    hypotheses = Scorers.load([]).preparer.prepare(read_hypotheses(entries, sources), False)
    assert hypotheses.tags.to_lists() == [["A", "B"], ["C", "E"]]


def test_a_model_of_pieces_scores_pieces_on_both_sides(of_pieces, cut, toy, tmp_path, caplog):
    source, target = (cut(next(files.lines(toy[side]))) for side in ("source", "target"))
    models = [of_pieces / "lm", of_pieces / "bilm"]
    features = added_features(tmp_path, models, source, target)
    assert features["LMUnknown0"] == 0
    assert "unknown to the model" not in caplog.text

    scorers = Scorers.load(models)
    trees = Trees.from_words(Text.from_lists([source.split()]))
    hypotheses = scorers.make_hypotheses(trees, [0], [target])
    assert hypotheses.target.to_lists() == [target.split()]
    assert list(features.values()) == pytest.approx(scorers.score(hypotheses)[0], abs=1e-3)


def test_an_imported_model_of_pieces_scores_pieces(of_pieces, cut, tmp_path):
    export_arpa(model=of_pieces / "lm", out=tmp_path / "arpa")
    import_arpa(arpa=tmp_path / "arpa", out=tmp_path / "imported")
    imported, trained = (
        added_features(tmp_path, model, cut(SOURCE), cut(TARGET))
        for model in (tmp_path / "imported", of_pieces / "lm")
    )
    assert imported == pytest.approx(trained, abs=1e-2)
    assert imported["LMUnknown0"] == 0


def test_models_of_pieces_and_of_words_each_get_their_own(of_pieces, of_words, cut, tmp_path):
    models = [of_pieces / "bilm", of_words / "osm"]
    pieces = added_features(tmp_path, models[0], cut(SOURCE), cut(TARGET))
    words = added_features(tmp_path, models[1], SOURCE, TARGET)
    trees = write(tmp_path / "trees", conllu(SOURCE))
    assert added_features(tmp_path, models, cut(SOURCE), cut(TARGET), trees=trees) == pieces | words
    with pytest.raises(DbicsError, match="different subwords"):
        Scorers.load(models)


def test_a_cased_model_has_untokenised_text_tokenised(toy, tmp_path):
    folder = train_on_text(tmp_path, toy, str, str.upper, ["lm"], keep_case=True)
    written = added_features(tmp_path, folder / "lm", SOURCE, "THE TEACHER BOUGHT THE CAR.")
    assert written == added_features(
        tmp_path, folder / "lm", SOURCE, "THE TEACHER BOUGHT THE CAR ."
    )


def test_the_commands_tokenise_in_the_models_own_language(toy, tmp_path, dbics):
    def elided(line):
        return line.replace("the ", "l' ")

    model = train_on_text(tmp_path, toy, str, elided, ["lm"], target_language="fr") / "lm"
    written = "l'teacher bought l'car ."
    source = write(tmp_path / "source", f"{SOURCE}\n")
    out = tmp_path / "out"
    dbics("rescore", *flags(nbest=nbest(tmp_path, written), source=source, model=model, out=out))
    assert "LMUnknown0= 0" in out.read_text()
    explained = dbics("explain", *flags(model=model, source=source, candidate=written, json=True))
    assert '"teacher"' in explained.stdout
