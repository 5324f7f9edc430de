"""Models that score sentences in memory, and jobs that do without trees."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from upath import UPath

from dbics.etl import extract
from dbics.schemas import DbicsError, InputError
from dbics.schemas.limits import MAX_TOKENS
from dbics.schemas.sentences import Text, Trees
from dbics.scoring import explain, rescore
from dbics.scoring.evaluation.overlap import count_overlap
from dbics.scoring.explaining.terminal import as_text
from dbics.scoring.nbest.sources import SourceSentences
from dbics.scoring.reports.changes import find_changes
from dbics.scoring.reports.choices import choose_translations
from dbics.scoring.scorers import Scorers
from dbics.training import train
from tests.plain import files
from tests.writing import conllu, write

SOURCE = "老师 买 了 老 医生 的 汽车 。"
TREE = conllu(SOURCE, [2, 0, 2, 5, 7, 5, 2, 2])
GOOD = "the teacher bought the elderly doctor 's car ."
BAD = "teacher the bought the elderly doctor 's car ."
FLAT = Trees.from_words(Text.from_lists([SOURCE.split()]))


@pytest.fixture(scope="module")
def treeless(toy_data, tmp_path_factory):
    """Models that read no trees."""
    folder = UPath(tmp_path_factory.mktemp("models"))
    for name in ("lm", "osm"):
        train(data=toy_data, model=name, out=folder / name)
    return [folder / "lm", folder / "osm"]


@pytest.fixture
def paths(tmp_path):
    texts = {
        "trees": TREE,
        "source": f"{SOURCE}\n",
        "nbest": "".join(f"0 ||| {text} ||| F= 0 ||| 0\n" for text in (GOOD, BAD)),
    }
    return {role: UPath(write(tmp_path / role, text)) for role, text in texts.items()}


def test_scores_in_memory_are_those_of_rescoring(treeless, toy_model, paths, tmp_path):
    models = [*treeless, toy_model]
    names = rescore(**paths, model=models, out=tmp_path / "out")
    written = [[row[2][name][0] for name in names] for row in files.entries(tmp_path / "out")]

    scorers = Scorers.load(models)
    trees = SourceSentences.read(paths["trees"], None).trees(np.array([0]))
    values = scorers.score(scorers.make_hypotheses(trees, [0, 0], [GOOD, BAD]))
    assert [f"{name}0" for name in scorers.names] == names
    np.testing.assert_allclose(values, written, atol=1e-3)
    assert scorers.needs_trees and not Scorers.load(treeless).needs_trees


@pytest.mark.parametrize(
    "candidate",
    [
        GOOD.split(),
        "The teacher bought\nthe elderly doctor's car.",
        "the teacher bought the eld@@ erly doctor &apos;s car .",
    ],
)
def test_a_candidate_written_otherwise_scores_the_same(treeless, candidate):
    scorers = Scorers.load(treeless)
    plain, other = (scorers.make_hypotheses(FLAT, [0], [text]) for text in (GOOD, candidate))
    assert other.links.to_lists() == plain.links.to_lists() != [[]]
    assert (scorers.score(other) == scorers.score(plain)).all()


def test_tokenising_can_be_turned_off(treeless):
    hypotheses = Scorers.load(treeless).make_hypotheses(FLAT, [0], ["the car."], tokenise=False)
    assert hypotheses.target.to_lists() == [["the", "car."]]


def test_no_candidates_and_an_empty_one_are_scored(treeless):
    scorers = Scorers.load(treeless)
    for candidates in ([], [""]):
        values = scorers.score(scorers.make_hypotheses(FLAT, [0] * len(candidates), candidates))
        assert values.shape == (len(candidates), len(scorers.names)) and np.isfinite(values).all()


def test_threads_and_a_pickled_copy_give_the_same_scores(treeless, toy_model, toy_list):
    sources = SourceSentences.read(UPath(toy_list["conllu"]), None)
    trees = sources.trees(np.arange(sources.count))
    lines = list(files.lines(toy_list["en"]))
    batches = [range(start, start + 5) for start in range(0, len(lines), 5)]

    def score(scorers, rows):
        return scorers.score(scorers.make_hypotheses(trees, rows, [lines[row] for row in rows]))

    shared = Scorers.load([*treeless, toy_model])
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda rows: score(shared, rows), batches))
    copied = pickle.loads(pickle.dumps(shared))
    assert (np.vstack(threaded) == np.vstack([score(copied, rows) for rows in batches])).all()


@pytest.mark.parametrize(
    ("sentence", "candidate", "message"),
    [
        ([1], GOOD, "from 0 to 0"),
        ([-1], GOOD, "from 0 to 0"),
        ([0, 0], GOOD, "one sentence number for each"),
        ([0], "a " * (MAX_TOKENS + 1), "candidate:1: hypothesis too long"),
    ],
)
def test_bad_candidates_are_refused(treeless, sentence, candidate, message):
    with pytest.raises(DbicsError, match=message):
        Scorers.load(treeless).make_hypotheses(FLAT, sentence, [candidate])


def test_rescoring_plain_text_equals_rescoring_its_trees(treeless, paths, tmp_path):
    def added(links, **sources):
        nbest = write(tmp_path / "list", f"0 ||| {GOOD} ||| F= 0 ||| 0 ||| {links}\n")
        rescore(nbest=nbest, **sources, model=treeless, out=tmp_path / "out")
        return next(iter(files.entries(tmp_path / "out")))[2]

    links = "0-0 0-1 1-2 3-3 3-4 4-5 5-6 6-7 7-8"
    piece_links = "0-0 1-1 2-2 4-3 4-4 5-5 6-6 7-7 8-8"
    pieces = write(tmp_path / "pieces", SOURCE.replace("老师", "老@@ 师"))
    expected = added(links, trees=paths["trees"])
    assert added(links, source=paths["source"]) == expected
    assert added(piece_links, source=pieces) == expected


def test_rescoring_names_the_model_that_needs_trees(treeless, toy_model, paths, tmp_path):
    options = {"nbest": paths["nbest"], "out": tmp_path / "out"}
    with pytest.raises(DbicsError, match=f"^the model {toy_model} needs .*: give --trees$"):
        rescore(**options, source=paths["source"], model=[*treeless, toy_model])
    with pytest.raises(DbicsError, match="--trees, or their text as --source"):
        rescore(**options, model=treeless)
    with pytest.raises(InputError, match="long:1: sentence too long"):
        rescore(**options, source=write(tmp_path / "long", "a " * (MAX_TOKENS + 1)), model=treeless)


def test_explaining_needs_no_parser(treeless, paths, tmp_path):
    options = {"model": treeless[0], "candidate": [GOOD, BAD]}
    flat = explain(**options, text=SOURCE, out=tmp_path / "page.html")
    with_tree = explain(**options, trees=paths["trees"])
    assert flat == explain(**options, source=paths["source"])
    assert set(flat.heads) == {0} and flat.candidates == with_tree.candidates
    assert as_text(flat) == as_text(with_tree)
    assert SOURCE in (tmp_path / "page.html").read_text()


def test_explaining_parses_as_the_models_training_did(spacy, small, paths, tmp_path):
    target = write(tmp_path / "target", f"{GOOD}\n")
    links = write(tmp_path / "links", "0-1 1-2 6-7\n")
    extract(source=paths["source"], target=target, alignment=links, out=tmp_path / "data", **spacy)
    train(data=tmp_path / "data", out=tmp_path / "model", preset="cpu", epochs=1, **small)
    options = {"model": tmp_path / "model", "text": SOURCE, "candidate": GOOD}
    explanation = explain(**options)
    assert any(explanation.heads) and explanation == explain(**options, **spacy)
    with pytest.raises(DbicsError, match="model needs the source's trees"):
        explain(**options, parser="none")


def test_the_report_needs_no_trees(treeless, toy, toy_data, paths, tmp_path):
    def file(name, text):
        return UPath(write(tmp_path / name, f"{text}\n"))

    lines = {"moses": f"0 ||| {BAD} ||| F= 0 ||| 0", "bare": f"0 ||| {GOOD} ||| 0 ||| 0"}
    lists = [file(name, line) for name, line in lines.items()]
    choices = [choose_translations(nbest, None, 1) for nbest in lists]
    given = None, paths["source"], [file("good", GOOD)], choices, lists, treeless[1]
    (change,) = find_changes(*given, "13a", "en", most=15)["gains"]
    before, after = change["explanation"]["candidates"]
    assert change["gain"] > 0 and after["score"] > before["score"]
    assert (before["words"], after["words"]) == (BAD.split(), GOOD.split())

    source = file("seen", next(iter(files.lines(toy["source"]))) + "\n没 见过")
    reference = file("reference", "unseen\nunseen")
    overlap = count_overlap(UPath(toy_data), None, [reference], source)
    assert overlap == {"sentences": 2, "source": 1, "target": 0}
