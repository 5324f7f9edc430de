"""The Kneser-Ney estimator, against its definition and against KenLM."""

import random
import tempfile
from functools import partial

import kenlm
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from upath import UPath

from dbics.etl import LocalRunner, extract
from dbics.etl.runtime.files.manifests import verify_folder
from dbics.schemas import DbicsError
from dbics.schemas.manifest import Preprocessing
from dbics.schemas.ragged import Ragged
from dbics.schemas.sentences import Text
from dbics.schemas.symbols import START
from dbics.scoring import perplexity
from dbics.scoring.features.counted import CountedFeature
from dbics.training import export_arpa, import_arpa, train
from dbics.training.counted import counting
from dbics.training.counted.estimation import estimate_table
from dbics.training.counted.table import NgramTable
from dbics.training.counted.walks import score_rows
from dbics.training.sequences.labels import Labels
from dbics.training.sequences.sequencer import Sequences
from tests.plain import files
from tests.plain.kneser_ney import KneserNey
from tests.writing import conllu, contents, corpus, write

WORDS = st.sampled_from([*"aaaabbbcde", "<s>", "</s>", "<unk>"])
TEXTS = st.lists(st.lists(WORDS, min_size=1, max_size=8), min_size=1, max_size=25)
THRESHOLDS = st.lists(st.integers(0, 2), max_size=4).map(lambda higher: [0, *sorted(higher)])


def as_sequences(sentences):
    return Sequences.from_text(Text.from_lists(sentences))


def estimated(sentences, thresholds):
    with tempfile.TemporaryDirectory() as folder:
        out, sources = UPath(folder, "table"), [partial(as_sequences, sentences)]
        estimate_table(sources, out, UPath(folder, "scratch"), thresholds, 1, LocalRunner(1))
        return NgramTable(out)


def scores(table, sentences):
    text = Text.from_lists(sentences)
    return table.score(text.map_tokens(table.spelling_ids(Labels.from_text(text))))


@settings(max_examples=40)
@given(TEXTS, THRESHOLDS, TEXTS)
def test_scores_match_the_definition(sentences, thresholds, others):
    queries = [*sentences, *others, ["new", "a"], []]
    plain = KneserNey(sentences, thresholds)
    wanted = [plain.score(words) for words in queries]
    np.testing.assert_allclose(scores(estimated(sentences, thresholds), queries), wanted, rtol=1e-4)


def test_more_steps_than_the_memo_holds_match_the_definition():
    """Far more rows than are walked at once, of every length, and words with many children."""
    rng = random.Random(0)
    words = [f"w{number}" for number in range(300)]
    shares = [1 / rank for rank in range(1, 301)]
    sentences = [rng.choices(words, shares, k=rng.randrange(25)) for _ in range(2500)]
    seen = [sentence for sentence in sentences[:600] if sentence]
    plain = KneserNey(seen, [0, 0, 1])
    found = scores(estimated(seen, [0, 0, 1]), sentences)
    np.testing.assert_allclose(found[::10], [*map(plain.score, sentences[::10])], rtol=1e-4)


@settings(max_examples=40)
@given(TEXTS, THRESHOLDS)
def test_each_contexts_probabilities_sum_to_one(sentences, thresholds):
    trie = estimated(sentences, thresholds).trie
    words = [word for word in range(1, trie["children"][0]) if word != START]
    rows = Ragged(np.array(words), np.arange(len(words) + 1))
    for context in range(len(trie) - 1):
        log_probabilities = score_rows(trie, rows, context, with_end=False)
        assert np.exp(log_probabilities).sum() == pytest.approx(1, 1e-5)


def test_the_benchmarks_model_has_the_figures_of_lmplz(data, tmp_path):
    first, *rest = files.lines(data / "zh-en/train.en.gz")
    extract(**corpus(tmp_path, conllu("a"), first, "0-0"), out=tmp_path / "data")
    text = write(tmp_path / "text", "\n".join(rest))
    made = train(data=tmp_path / "data", model="lm", text=text, out=tmp_path / "lm")
    table = made.counts["tables"]["LM"]
    assert table["ngrams"] == [74_732, 848_355, 2_137_283, 2_937_373, 3_170_871]
    discounts = [
        [0.651856, 1.01148, 1.34818],
        [0.73717, 1.09148, 1.4134],
        [0.838669, 1.19726, 1.45667],
        [0.910751, 1.3291, 1.54045],
        [0.901576, 1.45094, 1.62143],
    ]
    np.testing.assert_allclose(table["discounts"], discounts, rtol=1e-5)
    assert perplexity(model=tmp_path / "lm", text=data / "zh-en/test.en") == {
        "perplexity": pytest.approx(99.384, abs=1e-3),
        "tokens": 40_626,
        "unknown": 445,
    }


@pytest.mark.parametrize("options", [{}, {"order": 4, "prune": "0 0 1"}])
def test_kenlm_scores_our_arpa_file_as_we_do_and_we_read_it_back(
    real_data, data, tmp_path, options
):
    train(data=real_data, model="lm", out=tmp_path / "lm", **options)
    export_arpa(model=tmp_path / "lm", out=tmp_path / "arpa")
    import_arpa(arpa=tmp_path / "arpa", out=tmp_path / "again")
    lines, peer = list(files.lines(data / "zh-en/dev.en")), kenlm.Model(str(tmp_path / "arpa"))
    wanted = np.array([peer.score(line) * np.log(10) for line in lines])
    sentences = [files.words(line) for line in lines]
    for model in ("lm", "again"):
        found = scores(NgramTable(UPath(tmp_path / model / "LM")), sentences)
        assert (np.abs(found - wanted) < 1e-4 * np.array([*map(len, sentences)])).all()


@pytest.mark.parametrize("model", ["lm", "dbicslm"])
def test_a_table_does_not_depend_on_shards_or_parts(real, real_data, tmp_path, monkeypatch, model):
    train(data=real_data, model=model, out=tmp_path / "few")
    monkeypatch.setattr(counting, "PART_WINDOWS", 5000)
    extract(**real, out=tmp_path / "data", shard_pairs=700)
    train(data=tmp_path / "data", model=model, out=tmp_path / "many")
    few, many = (next((tmp_path / name).glob("*/trie.npy")).parent for name in ("few", "many"))
    assert contents(few) == contents(many)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "lm", "prune": "0 2 1"}, "never fall"),
        ({"model": "lm", "labelling": "Pos•Pos"}, "labelling is for dbilm, not for lm"),
        ({"model": "osm", "epochs": 1}, "epochs is for"),
        ({"model": "lm", "text": "nowhere"}, "nowhere: no such file"),
    ],
)
def test_a_setting_that_does_not_fit_is_refused(toy_data, tmp_path, options, message):
    with pytest.raises(DbicsError, match=message):
        train(data=toy_data, out=tmp_path / "model", **options)
    assert not any(tmp_path.iterdir())


@pytest.fixture(scope="module")
def unparsed_data(toy, tmp_path_factory):
    """The corpus of `toy_data`, without its trees."""
    out = tmp_path_factory.mktemp("unparsed") / "data"
    sides = {name: toy[name] for name in ("source", "target", "alignment")}
    extract(**sides, parser="none", language="zh", out=out)
    return out


@pytest.mark.parametrize(
    "options",
    [
        {"model": "lm"},
        {"model": "osm"},
        {"model": "bilm"},
        {"model": "dbilm", "labelling": "Lex*Lex + Lex*Pos", "classes": 12},
    ],
)
def test_a_model_that_reads_no_trees_is_the_same_without_them(
    toy_data, unparsed_data, tmp_path, options
):
    parsed = train(data=toy_data, out=tmp_path / "parsed", order=3, **options)
    plain = train(data=unparsed_data, out=tmp_path / "plain", order=3, **options)
    for table in parsed.counts["tables"]:
        assert contents(tmp_path / "plain" / table) == contents(tmp_path / "parsed" / table)
    assert not CountedFeature(UPath(tmp_path / "parsed"), parsed).needs_trees
    assert Preprocessing.of(parsed).has_trees
    assert Preprocessing.of(plain).source_language == "zh"
    assert plain.preprocessing == verify_folder(UPath(unparsed_data), "data").preprocessing


@pytest.mark.parametrize(
    "options",
    [
        {"model": "dbicslm"},
        {"model": "dbilm", "labelling": "Pos*Lex"},
        {"model": "dbilm", "labelling": "Rel*Lex"},
        {"model": "dbilm", "labelling": "Lex*Lex + Lex->Lex*Lex"},
    ],
)
def test_a_model_that_reads_trees_is_refused_without_them(
    toy_data, unparsed_data, tmp_path, options
):
    with pytest.raises(DbicsError, match=f"^{options['model']} needs source trees[^\n]*$"):
        train(data=unparsed_data, out=tmp_path / "model", **options)
    assert not any(tmp_path.iterdir())
    made = train(data=toy_data, out=tmp_path / "model", order=1, **options)
    assert CountedFeature(UPath(tmp_path / "model"), made).needs_trees
