import pytest

from dbics.schemas import DbicsError
from dbics.scoring import rerank
from tests.writing import write


@pytest.fixture
def best(tmp_path):
    def run(hypotheses, weights, **options):
        lines = "".join(f"{hypothesis} ||| 0\n" for hypothesis in hypotheses)
        paths = {
            "nbest": write(tmp_path / "list", lines),
            "weights": write(tmp_path / "w", weights),
        }
        counts = rerank(**paths, out=tmp_path / "out", **options)
        return (tmp_path / "out").read_text().split("\n")[:-1], counts["absent"]

    return run


def test_moses_weights_give_the_moses_best(data, tmp_path):
    folder = data / "zh-en"
    rerank(nbest=folder / "dev.nbest.gz", weights=folder / "moses.weights", out=tmp_path / "out")
    ours, theirs = (
        path.read_text().splitlines() for path in (tmp_path / "out", folder / "dev.moses.en")
    )
    assert sum(a != b.strip() for a, b in zip(ours, theirs, strict=True)) <= 5  # rounded ties


def test_an_absent_id_gives_a_blank_line_and_is_counted(best, tmp_path):
    lines = ["2 ||| c ||| F= 1", "0 ||| A &apos;s ||| F= 2", "2 ||| d ||| F= 3", "0 ||| b ||| F= 2"]
    assert best(lines, "F= 1") == (["A &apos;s", "", "d"], 1)
    source = write(tmp_path / "source", "s\n" * 4)
    assert best(lines, "F= 1", source=source) == (["A &apos;s", "", "d", ""], 2)


def test_an_empty_hypothesis_wins_only_alone(best):
    lines = ["0 |||  ||| F= 0", "0 ||| a ||| F= -9", "1 |||  ||| F= 0"]
    assert best(lines, "F= 1") == (["a", ""], 0)


def test_a_missing_sparse_name_is_zero(best):
    assert best(["0 ||| a ||| x=1 y=-1", "0 ||| b ||| x=0.5"], "x 1\ny 1")[0] == ["b"]


def test_weights_for_other_models_are_refused(best):
    rescored = ["0 ||| a ||| LM0= 1 OSM0= 0 OSMUnknown0= 0", "0 ||| b ||| LM0= 0 OSM0= 9"]
    with pytest.raises(DbicsError, match="the weights lack OSM0:"):
        best(rescored, "LM0= 1")
    with pytest.raises(DbicsError, match="the weights are for NNJM0 too"):
        best(rescored, "LM0= 1\nOSM0= 1\nNNJM0= 1")
    assert best(rescored, "LM0= 1\nOSM0= 0\nNNJM0= 0\nword_seldom= 1")[0] == ["a"]


def test_a_whole_moses_ini_is_read(best):
    ini = "[feature]\nKENLM name=F order=5\n\n[weight]\n# tuned\nF= 1 -1\n[threads]\n4\n"
    assert best(["0 ||| a ||| F= 1 1", "0 ||| b ||| F= 1 0"], ini)[0] == ["b"]


def test_subwords_are_joined_on_request(best):
    assert best(["0 ||| a@@ b c ||| F= 1"], "F= 1")[0] == ["a@@ b c"]
    assert best(["0 ||| a@@ b c ||| F= 1"], "F= 1", whole_words=True)[0] == ["ab c"]


@pytest.mark.parametrize(
    ("features", "weights", "message"),
    [
        ("F= 1 2", "F= 1", "F has 2 values in the list, but 1 weights"),
        ("F= 1 2", "G= 1", "name none of the list's features"),
        ("F= 1 2", "F= 1 nan", "w:1: malformed weights"),
        ("F= 1 2", "F= 1 1\nF= 2 2", "w:2: malformed weights: F is given twice"),
        ("F= 1 2", "", "holds no weights"),
        ("F= 1", "F= 1 1", "list:2: malformed features: F has fewer values"),
        ("F= 1 nan", "F= 1 1", "list:2: malformed features: 'nan' is not a finite number"),
    ],
)
def test_what_does_not_match_is_refused(best, features, weights, message):
    with pytest.raises(DbicsError, match=message):
        best(["0 ||| a ||| F= 0 0", f"0 ||| b ||| {features}"], weights)
