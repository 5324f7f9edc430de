"""Learning most from the pairs that are like a sample of text."""

import pytest
from upath import UPath

from dbics.etl import extract
from dbics.etl.extraction.data_folder import DataFolder
from dbics.jobs.building.traits import long_jump
from dbics.schemas import DbicsError
from dbics.training import train
from dbics.training.data.domain import find_domain
from tests.plain import files
from tests.writing import write


def extracted(folder, lines, **options):
    """Each line translates itself, word for word."""
    text = write(folder / "text", "".join(f"{line}\n" for line in lines))
    links = "".join(" ".join(f"{i}-{i}" for i in range(len(x.split()))) + "\n" for x in lines)
    given = {"source": text, "target": text, "alignment": write(folder / "links", links)}
    extract(**given, parser="none", out=folder / "data", **options)
    return folder / "data"


@pytest.fixture(scope="module")
def sides(data):
    manuals, news = (list(files.lines(data / f"zh-en/{x}test.en")) for x in ("", "news-"))
    return manuals[:1500], news[:1500]


@pytest.fixture(scope="module")
def mixed(sides, tmp_path_factory):
    """Its last shards have no line of the manuals."""
    return extracted(tmp_path_factory.mktemp("mixed"), sides[0] + sides[1], shard_pairs=200)


def words_of(model):
    return train(**model).counts["tables"]["LM"]["ngrams"][0]


def test_a_counted_model_learns_only_the_domain(data, sides, mixed, tmp_path):
    alone = words_of({"data": extracted(tmp_path, sides[0]), "model": "lm", "out": tmp_path / "a"})
    model = {"data": mixed, "model": "lm", "out": tmp_path / "b"}
    assert words_of(model) > 2 * alone
    assert words_of(model | {"like": data / "zh-en/dev.en"}) == pytest.approx(alone, rel=0.15)


@pytest.mark.parametrize("model", ["nnlm", "dbicsnnlm"])
def test_a_network_takes_all_the_pairs_once(data, sides, mixed, tmp_path, model):
    options = {"data": mixed, "model": model, "hidden_width": 4}
    if model == "dbicsnnlm":
        options |= {"context": "word", "history_width": 4, "predicted_width": 4}
    else:
        options |= {"embedding_width": 4}
    first = train(**options, epochs=1, out=tmp_path / "a").counts["steps"]
    both = train(**options, epochs=2, like=data / "zh-en/dev.en", out=tmp_path / "b")
    manuals, news = (len(" ".join(side).split()) for side in sides)
    assert both.counts["steps"] / first == pytest.approx(1 + manuals / (manuals + news), abs=0.05)


def test_a_sample_of_the_whole_corpus_singles_nothing_out(sides, mixed, tmp_path):
    sample = write(tmp_path / "sample", "\n".join(sides[0][::10] + sides[1][::10]))
    assert find_domain(DataFolder(UPath(mixed)), UPath(sample)) is None


def test_a_sample_in_another_language_is_refused(mixed, tmp_path):
    with pytest.raises(DbicsError, match="sample has no word of the corpus's target side"):
        train(data=mixed, model="lm", like=write(tmp_path / "sample", "нет\n"), out=tmp_path / "lm")
    assert [path.name for path in tmp_path.iterdir()] == ["sample"]


def test_build_sees_how_far_a_corpus_reorders(mixed, real_data):
    assert long_jump(DataFolder(UPath(mixed))) == 0
    assert long_jump(DataFolder(UPath(real_data))) > 12
