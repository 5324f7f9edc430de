"""The decoder against exhaustive search, against rescoring, and against Moses."""

import random
from itertools import islice

import numpy as np
import pytest
from upath import UPath

from dbics.etl import export_phrases, extract, import_phrases, phrases
from dbics.schemas.sentences import Text, Trees
from dbics.scoring import decode, rescore
from dbics.scoring.decoding.decoder import Decoder
from dbics.scoring.nbest.weights import write_weights
from dbics.training import train
from tests.plain import files, search
from tests.plain.kneser_ney import KneserNey
from tests.plain.phrases import tables
from tests.strategies import repetitive_pairs
from tests.writing import linked_corpus, write

SIZES = {"LexicalReordering0": 8, "TranslationModel0": 4}
SIZES |= dict.fromkeys(["Distortion0", "WordPenalty0", "PhrasePenalty0", "LM0"], 1)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A system in which each word has few options; its plain table; its plain language model."""
    folder = tmp_path_factory.mktemp("tiny")
    pairs = list(repetitive_pairs(random.Random(0), 14, "abcdefgh"))
    pairs += [([word], ["w"], [(0, 0)]) for word in "abcdefgh"]
    extract(**linked_corpus(folder, pairs), out=folder / "data")
    phrases(data=folder / "data", out=folder / "tables", phrase_length=2)
    train(data=folder / "data", model="lm", order=3, out=folder / "lm")
    system = {"tables": folder / "tables", "model": folder / "lm"}
    return system, dict(tables(pairs, 2)), KneserNey([e for _, e, _ in pairs], [0] * 3)


@pytest.mark.parametrize("limit", [0, 2, 3, 6])
def test_the_list_is_that_of_exhaustive_search(tiny, tmp_path, limit):
    check_against_exhaustive_search(*tiny, tmp_path, limit, SIZES, "hier-mslr-bidirectional-fe")


@pytest.mark.parametrize(
    ("model", "turn_count", "score_count"),
    [
        ("wbe-msd-bidirectional-fe", 6, 4),
        ("wbe-mslr-bidirectional-fe", 8, 5),
        ("hier-msd-bidirectional-fe", 6, 7),
        ("phrase-msd-backward-fe", 3, 2),
        ("hier-monotonicity-forward-fe", 2, 4),
        ("wbe-leftright-bidirectional-fe", 4, 4),
    ],
)
def test_any_of_moses_tables_decodes_as_in_moses(tiny, tmp_path, model, turn_count, score_count):
    """Each table is pruned apart from the other, in another order, and there are no links."""

    def probabilities(count):
        return [rng.randint(1, 16) / 16 for _ in range(count)]

    def line(pair, numbers):
        return " ||| ".join([*pair, " ".join(f"{number:g}" for number in numbers)]) + "\n"

    (system, pairs, lm), rng = tiny, random.Random(0)
    turns = {pair: probabilities(turn_count) for pair in reversed(pairs) if rng.random() < 0.9}
    table = {
        pair: (probabilities(score_count), None, None, turns.get(pair, [1] * turn_count))
        for pair in pairs
        if pair[1] == "w" or rng.random() < 0.8
    }
    lines = [line(pair, scores) for pair, (scores, *_) in table.items()]
    phrase_table = write(tmp_path / "phrase-table", "".join(lines))
    reordering = write(tmp_path / f"table.{model}", "".join(line(*row) for row in turns.items()))
    import_phrases(phrase_table=phrase_table, reordering=reordering, out=tmp_path / "tables")
    sizes = SIZES | {"LexicalReordering0": turn_count, "TranslationModel0": score_count}
    imported = system | {"tables": tmp_path / "tables"}
    check_against_exhaustive_search(imported, table, lm, tmp_path, 6, sizes, model)

    export_phrases(
        tables=tmp_path / "tables", out=phrase_table, reordering=reordering, overwrite=True
    )
    exported = phrase_table.read_text().replace(" |||  ||| 1 1 1", "").splitlines(True)
    assert set(exported) == set(lines)
    assert set(reordering.read_text().splitlines(True)) == {line(p, table[p][3]) for p in table}


def check_against_exhaustive_search(system, table, lm, tmp_path, limit, sizes, model):
    rng = random.Random(limit)
    sentences = [rng.choices("abcdefgh", k=length) for length in (1, 2, 3, 4, 4, 3)]
    weights = {name: [rng.uniform(-0.3, 1) for _ in range(size)] for name, size in sizes.items()}
    write_weights(UPath(tmp_path / "weights"), weights)
    source = write(tmp_path / "text", "".join(" ".join(words) + "\n" for words in sentences))
    options = {"distortion_limit": limit, "pop_limit": 20_000, "nbest_size": 30}
    decode(**system, **options, source=source, weights=tmp_path / "weights", out=tmp_path / "list")
    found = list(files.entries(tmp_path / "list"))
    for number, words in enumerate(sentences):
        best = {}
        for derivation in search.derivations(words, table, limit):
            text = " ".join(target for _, _, target in derivation)
            values = search.features(words, table, derivation, model)
            values["LM0"] = [lm.score(text.split())]
            score = sum(np.dot(values[name], weights[name]) for name in weights)
            best[text] = max(score, best.get(text, -np.inf))
        listed = {text: total for at, text, _, total, *_ in found if at == number}
        assert [*listed.values()] == pytest.approx(sorted(best.values())[::-1][:30], abs=1e-3)
        assert listed == pytest.approx({text: best[text] for text in listed}, abs=1e-3)
    for _, _, values, total, *_ in found:
        assert total == pytest.approx(sum(np.dot(values[k], weights[k]) for k in weights), abs=2e-3)


def test_a_narrow_search_finds_most_of_what_a_wide_one_does(real_tables, real_lm, real_dev):
    """The queue's buckets suit weights of any scale."""
    trees = Trees.from_words(Text.from_lists([*map(str.split, files.lines(real_dev["zh"]))]))
    decoder = Decoder.load(real_tables, real_lm)
    best = decoder.with_settings(pop_limit=1000).decode(trees).scores
    for scale in (0.1, 1, 30):
        weights = {name: [scale * w for w in each] for name, each in decoder.weights.items()}
        found = decoder.with_weights(weights).with_settings(pop_limit=100).decode(trees).scores
        assert np.isclose(found / scale, best, rtol=0, atol=1e-2).mean() > 0.7
        assert np.mean(best - found / scale) < 0.05


def test_each_models_total_is_what_rescoring_gives(
    real_data, real_tables, real_lm, real_model, real_networks, real_dev, tmp_path
):
    models, trees = [real_lm, real_model], real_dev["conllu"]
    for name in ("bilm", "dbilm", "osm", "dbicslm"):
        train(data=real_data, model=name, out=tmp_path / name)
        models.append(tmp_path / name)
    models += [real_networks(name) for name in ("nnjm", "nnlm", "dbicsffnn", "swaps")]
    decode(tables=real_tables, model=models, trees=trees, nbest_size=40, out=tmp_path / "list")
    names = rescore(nbest=tmp_path / "list", trees=trees, model=models, out=tmp_path / "again")
    rows = [values for _, _, values, *_ in files.entries(tmp_path / "again")]
    assert len(rows) > 2000 and len(names) == 23
    for name in names:
        searched, rescored = ([row[each][0] for row in rows] for each in (name[:-1] + "0", name))
        assert searched == pytest.approx(rescored, abs=5e-3), name


def test_features_and_links_are_those_of_moses(data, tmp_path):
    """Moses made the dev list from the same corpus and links."""
    folder = data / "zh-en"
    corpus = {"trees": "conllu", "target": "en", "alignment": "align"}
    corpus = {role: folder / f"train.{suffix}.gz" for role, suffix in corpus.items()}
    extract(**corpus, out=tmp_path / "data", noise=1, ibm1_iterations=1)
    assert phrases(data=tmp_path / "data", out=tmp_path / "tables").counts["pairs"] == 8_185_717
    train(data=tmp_path / "data", model="lm", out=tmp_path / "lm")
    source = write(tmp_path / "text", "\n".join(islice(files.lines(folder / "dev.zh"), 200)))
    system = {"tables": tmp_path / "tables", "model": tmp_path / "lm"}
    weights = folder / "moses.weights"
    decode(**system, source=source, weights=weights, nbest_size=100, out=tmp_path / "list")

    ours, theirs = (
        {(at, text, spans): (values, links) for at, text, values, _, spans, links in entries}
        for entries in (
            files.entries(tmp_path / "list"),
            islice(files.entries(folder / "dev.nbest.gz"), 60_000),
        )
    )
    shared = ours.keys() & theirs.keys()
    assert len(shared) > 0.8 * len(ours)
    assert all(set(ours[key][1].split()) == set(theirs[key][1].split()) for key in shared)
    for name in SIZES:
        equal = np.isclose(
            *([side[key][0][name] for key in shared] for side in (ours, theirs)), atol=0.02
        )
        # Where links tie, Moses may weigh the two directions by different ones.
        least = [1, 0.9, 1, 0.99] if name == "TranslationModel0" else 1
        assert (equal.mean(axis=0) >= least).all(), name
