"""`extract` into a data folder that is there: changed flags, added pairs, and stopped rounds."""

import logging
import shutil

import pyarrow.parquet as pq
import pytest
from upath import UPath

from dbics.etl import LocalRunner, align, extract
from dbics.etl.alignment import corpus_aligner, ibm1
from dbics.etl.extraction import unit_shards, written_corpus
from dbics.etl.extraction.data_folder import PAIR_COLUMNS, SHARDS, DataFolder
from dbics.etl.runtime.files import folders
from dbics.schemas import DbicsError
from dbics.schemas.errors import StoppedError
from tests.plain import files
from tests.writing import contents, write

RAW = {"source_language": "en", "target_language": "fr", "parser": "none"}


@pytest.fixture
def steps(caplog, monkeypatch):
    """Gives the steps that have been started since it was last called."""
    monkeypatch.setattr(logging.getLogger("dbics"), "propagate", True)
    caplog.set_level(logging.INFO, "dbics")

    def started():
        names = [text.removesuffix(": started") for text in caplog.messages if "started" in text]
        caplog.clear()
        return names

    return started


def halves(paths, folder, first_pairs):
    """The same files, as keywords for their first pairs and for the rest."""
    parts = {}, {}
    for role, path in paths.items():
        end = "\n\n" if role == "trees" else "\n"
        records = [record + end for record in path.read_text().split(end)[:-1]]
        parts[0][role] = write(folder / f"old.{role}", "".join(records[:first_pairs]))
        parts[1][role] = write(folder / f"new.{role}", "".join(records[first_pairs:]))
    return parts


def links_of(folder):
    return pq.read_table(folder / "shards")["links"].to_pylist()


def stop(*_):
    raise StoppedError("stopped")


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        ({"noise": 30}, ["units"]),
        ({"ibm1_iterations": 1}, ["IBM-1", "IBM-1, round 1 of 1", "units"]),
    ],
)
def test_a_changed_flag_reruns_only_its_stages(toy, toy_data, tmp_path, steps, change, redone):
    shutil.copytree(toy_data, tmp_path / "data")
    extract(**toy, shard_pairs=1100, **change, out=tmp_path / "data")
    assert [step for step in steps() if not step.startswith("copying")] == redone
    extract(**toy, shard_pairs=1100, **change, out=tmp_path / "fresh")
    assert contents(tmp_path / "data") == contents(tmp_path / "fresh")


@pytest.mark.parametrize("raw", [{}, {"raw": True, "target_language": "en"}])
def test_trees_are_kept_when_a_later_stage_changes(toy_list, spacy, tmp_path, monkeypatch, raw):
    task = {"source": toy_list["zh"], "target": toy_list["en"], "no_units": True} | spacy | raw
    extract(**task, max_length=50, out=tmp_path / "data")
    extract(**task, shard_pairs=7, out=tmp_path / "fresh")
    monkeypatch.setattr("dbics.etl.parsing.parser.Parser._analyse", stop)
    extract(**task, shard_pairs=7, out=tmp_path / "data")
    assert contents(tmp_path / "data") == contents(tmp_path / "fresh")
    with pytest.raises(StoppedError):
        extract(**task, parse_length=3, out=tmp_path / "data")


def test_a_costly_folder_takes_other_noise_and_stays_costly(toy, tmp_path, monkeypatch):
    task = toy | {"ibm1_iterations": 1, "out": tmp_path / "data"}
    with monkeypatch.context() as patch:
        patch.setattr(folders, "seconds_worked", lambda: 4000)
        extract(**task)
    extract(**task, noise=3)
    with pytest.raises(DbicsError, match="took over an hour"):
        extract(**task, noise=3, max_length=9)


def test_added_pairs_with_links_give_the_folder_of_all(toy, toy_data, tmp_path, steps):
    old, new = halves(toy, tmp_path, 2200)
    out = tmp_path / "data"
    extract(**old, append=True, shard_pairs=1100, out=out)
    added = extract(**new, append=True, out=out)
    whole = DataFolder(UPath(toy_data)).manifest
    assert (added.counts, added.checksums) == (whole.counts, whole.checksums)

    steps()
    for part in (old, new, {}):
        assert extract(**part, append=True, out=out) == added
    assert steps() == []
    assert extract(append=True, noise=2, out=out).counts == whole.counts
    with pytest.raises(DbicsError, match=r"pairs that were added with --append.*--overwrite"):
        extract(**old, out=out)


def test_added_pairs_are_aligned_with_what_the_old_links_show(real, tmp_path):
    text = {role: real[role] for role in ("source", "target")}
    old, new = halves(text, tmp_path, 3800)
    task = {"parser": "none", "out": tmp_path / "data"}
    extract(**old, **task)
    old_links = links_of(tmp_path / "data")
    extract(**new, **task, append=True)
    links = links_of(tmp_path / "data")
    assert links[: len(old_links)] == old_links

    def agreement(found):
        """With fast_align's links, on the new pairs."""
        ours = {(n, *link) for n, pair in enumerate(found) for link in pair}
        given = list(files.lines(real["alignment"]))[3800:]
        theirs = {(n, *link) for n, line in enumerate(given) for link in files.links(line)}
        return 2 * len(ours & theirs) / (len(ours) + len(theirs))

    align(**new, out=tmp_path / "alone")
    alone = agreement(map(files.links, files.lines(tmp_path / "alone")))
    added = agreement(zip(row[::2], row[1::2], strict=True) for row in links[len(old_links) :])
    assert added > max(0.55, alone + 0.1)


def test_sentences_of_paragraphs_and_of_additions_have_their_own_ids(tmp_path):
    old = write(tmp_path / "old.tsv", "Open it now. Close it now.\tOuvrez-le. Fermez-le.\n" * 9)
    new = write(tmp_path / "new.tsv", "Open Paris now.\tOuvrez Paris.\n" * 9)
    extract(old, **RAW, shard_pairs=5, out=tmp_path / "data")
    counts = extract(new, append=True, out=tmp_path / "data").counts
    rows = pq.read_table(tmp_path / "data/shards").to_pydict()
    assert (counts["pairs"], counts["kept"]) == (18, 27)
    assert rows["id"] == list(range(27))
    assert rows["pair"] == sorted(2 * list(range(9))) + list(range(18, 27))
    data = DataFolder(UPath(tmp_path / "data"))
    targets = [data.reader(PAIR_COLUMNS)(shard).target.to_lists() for shard in data.files(SHARDS)]
    assert (targets[0][1][0][:6], targets[-1][-1]) == ("fermez", ["ouvrez", "paris", "."])

    extract([old, new], **RAW, out=tmp_path / "all")
    for name in ("orthography.parquet", "target.vocabulary.parquet"):
        assert (tmp_path / "data" / name).read_bytes() == (tmp_path / "all" / name).read_bytes()
    with pytest.raises(DbicsError, match="holds corpus 1 already"):
        extract([old, write(tmp_path / "z.tsv", "A b\tC d\n")], append=True, out=tmp_path / "data")


def test_every_worker_gets_blocks_to_parse(toy_list, spacy, tmp_path, monkeypatch):
    monkeypatch.setattr(written_corpus, "_PARSED_PAIRS", 7)
    task = {"source": toy_list["zh"], "target": toy_list["en"], "raw": True, "no_units": True}
    made = extract(
        **task, **spacy, target_language="en", out=tmp_path / "data", runner=LocalRunner(1)
    )
    blocks = [name for name in made.files if name.startswith("parsed/")]
    assert (len(blocks), made.counts["shards"]) == (-(-made.counts["pairs"] // 7), 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"keep_case": True}, r"keep-case False \(now True\), which --append cannot change"),
        ({"trees": None, "language": "zh"}, "language '' "),
        ({"target_tags": "target"}, "--target-tags for all"),
        ({"alignment": "target"}, "malformed links"),
    ],
)
def test_a_refused_addition_leaves_the_folder(toy, toy_data, tmp_path, change, message):
    out = shutil.copytree(toy_data, tmp_path / "data")
    _, new = halves(toy, tmp_path, 2200)
    new |= {name: new.get(value, value) for name, value in change.items()}
    with pytest.raises(DbicsError, match=message):
        extract(**new, append=True, out=out)
    assert contents(out) == contents(toy_data)


def test_a_file_that_has_grown_is_not_added_whole(toy, tmp_path):
    old, new = halves(toy, tmp_path, 2200)
    extract(**old, no_units=True, out=tmp_path / "data")
    with pytest.raises(DbicsError, match=r"repeats pairs that .* holds"):
        extract(**toy, append=True, out=tmp_path / "data")
    assert extract(**new, append=True, out=tmp_path / "data").counts["pairs"] == 2500


def test_a_stopped_addition_leaves_the_folder_and_resumes(toy, tmp_path, monkeypatch, steps):
    old, new = halves(toy, tmp_path, 2200)
    out = tmp_path / "data"
    extract(**old, ibm1_iterations=1, out=out)
    earlier = contents(out)
    with monkeypatch.context() as patch, pytest.raises(StoppedError):
        patch.setattr(unit_shards, "_units_and_noise", stop)
        extract(**new, append=True, out=out)
    assert contents(out) == earlier
    steps()
    assert extract(**new, append=True, out=out).counts["pairs"] == 2500
    assert steps() == ["units"]


@pytest.mark.parametrize(
    ("module", "saving", "name"),
    [(ibm1, "_save_probabilities", "IBM-1"), (corpus_aligner, "_save_counts", "aligner")],
)
def test_em_goes_on_from_its_last_round(toy, tmp_path, monkeypatch, steps, module, saving, name):
    task = toy | {"alignment": None}
    save = getattr(module, saving)

    def stop_in_round_4(ids, folder, *rest):
        return stop() if folder.name.endswith("-4") else save(ids, folder, *rest)

    with monkeypatch.context() as patch, pytest.raises(StoppedError):
        patch.setattr(module, saving, stop_in_round_4)
        extract(**task, out=tmp_path / "data")
    assert [path.name for path in tmp_path.glob(f"data.partial/.scratch/{name}-*")] == [f"{name}-3"]
    steps()
    extract(**task, out=tmp_path / "data")
    assert steps()[1].startswith(f"{name}, round 4 of")
    extract(**task, out=tmp_path / "straight")
    assert contents(tmp_path / "data") == contents(tmp_path / "straight")


def test_success_is_written_and_tolerated(toy, toy_data, tmp_path, steps):
    out = shutil.copytree(toy_data, tmp_path / "data")
    assert (out / "_SUCCESS").read_bytes() == b""
    write(out / "._SUCCESS.crc", "Hadoop's")
    write(out / "shards/_SUCCESS", "")
    steps()
    extract(**toy, shard_pairs=1100, out=out)
    assert steps() == []
