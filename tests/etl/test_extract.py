from collections import Counter, defaultdict

import numpy as np
import pyarrow.parquet as pq
import pytest
from upath import UPath

from dbics.etl import LocalRunner, extract, tokenize, units
from dbics.etl.extraction.data_folder import PAIR_COLUMNS, SHARDS, DataFolder
from dbics.etl.extraction.noise import NoiseTable
from dbics.etl.formats.escapes import unescape
from dbics.schemas import DbicsError, InputError
from dbics.schemas.manifest import Preprocessing
from dbics.schemas.ragged import Ragged
from tests.plain import files
from tests.plain.units import slots
from tests.writing import conllu, corpus, flags, write


def spellings(folder, column):
    return [None] * 4 + pq.read_table(folder / f"{column}.vocabulary.parquet")["word"].to_pylist()


def test_shards_hold_the_corpus_and_its_units(real, real_data):
    source, target = spellings(real_data, "source"), spellings(real_data, "target")
    ids = {word: at for at, word in enumerate(source)}
    given = files.trees(real["trees"]), files.lines(real["target"]), files.lines(real["alignment"])
    rows = pq.read_table(real_data / "shards").to_pylist()
    stored = pq.read_table(real_data / "units").to_pylist()
    for row, added, pair, tree, text, links in zip(
        rows, stored, units(**real), *given, strict=True
    ):
        assert set(row) == {"id", "pair", *PAIR_COLUMNS} and added["id"] == row["id"] == row["pair"]
        row |= added
        assert ([source[w] for w in row["source"]], row["heads"]) == tree
        assert [target[w] for w in row["target"]] == files.words(text)
        assert row["links"] == [end for link in files.links(links) for end in link]
        assert row["unit_length"] == [len(unit["target"]) for unit in pair["units"]]
        assert row["unit_context"] == [w for u in pair["units"] for w in slots(u, ids.get, str)[0]]
        assert len(row["noise"]) == 20 * len(row["target"])


def test_rows_do_not_depend_on_shards_or_threads(real, real_data, tmp_path):
    extract(**real, out=tmp_path / "data", shard_pairs=333, runner=LocalRunner(1))
    for part in (
        "shards",
        "units",
        "ibm1.parquet",
        "target.vocabulary.parquet",
        "aligner/counts.parquet",
    ):
        assert pq.read_table(tmp_path / "data" / part) == pq.read_table(real_data / part)


def test_vocabulary_ties_break_by_bytes(tmp_path):
    extract(**corpus(tmp_path, conllu("a"), "é z b z a\n", "0-0\n"), out=tmp_path / "data")
    assert spellings(tmp_path / "data", "target")[4:] == ["z", "a", "b", "é"]


def test_ibm1_equals_plain_em(toy_data):
    rows = pq.read_table(toy_data / "shards", columns=["source", "target"]).to_pylist()
    table = defaultdict(lambda: 1.0)
    for _ in range(5):
        counts, totals = Counter(), Counter()
        for row in rows:
            source = [2, *row["source"]]  # NULL first
            for e in row["target"]:
                total = sum(table[f, e] for f in source)
                for f in source:
                    counts[f, e] += table[f, e] / total
                    totals[f] += table[f, e] / total
        table = {(f, e): count / totals[f] for (f, e), count in counts.items()}
    stored = pq.read_table(toy_data / "ibm1.parquet").to_pylist()
    found = {(row["source"], row["target"]): row["weight"] for row in stored}
    assert {key: found.get(key, 0) for key in table} == pytest.approx(table, abs=1e-4)


def test_noise_follows_ibm1(toy_data):
    table = DataFolder(UPath(toy_data)).ibm1()
    words = range(4, table.source_ids)
    draws = NoiseTable.from_lexicon(table).draw(
        Ragged.from_lists([words]), np.array([0]), 1, 50_000
    )
    for word, drawn in zip(words, draws, strict=True):
        entries = slice(*table.offsets[word : word + 2])
        shares = np.bincount(drawn, minlength=table.target_ids) / len(drawn)
        np.testing.assert_allclose(
            shares[table.targets[entries]], table.weights[entries], atol=0.01
        )


@pytest.mark.parametrize(
    "tags", ["DT NN\n", "1\tx\t_\tDET\tDT\t_\t_\t_\t_\t_\n2\ty\t_\tNN\t_\t_\t_\t_\t_\t_\n"]
)
def test_target_tags_are_kept(tmp_path, tags):
    paths = corpus(tmp_path, conllu("a"), "x y\n", "0-0\n")
    extract(**paths, target_tags=write(tmp_path / "tags", tags), out=tmp_path / "data")
    (row,) = pq.read_table(tmp_path / "data/shards")["target_tags"].to_pylist()
    assert [spellings(tmp_path / "data", "target_tags")[tag] for tag in row] == ["DT", "NN"]


def test_target_tags_must_fit(tmp_path):
    paths = corpus(tmp_path, conllu("a"), "x y\n", "0-0\n")
    with pytest.raises(InputError, match="tags:1: tags differ from target"):
        extract(**paths, target_tags=write(tmp_path / "tags", "DT\n"), out=tmp_path / "data")


def plain_folder(tmp_path, source, target, **options):
    sides = {"source": write(tmp_path / "f", source), "target": write(tmp_path / "e", target)}
    extract(**sides, parser="none", out=tmp_path / "data", **options)
    return DataFolder(UPath(tmp_path / "data"))


def test_a_folder_without_trees_hands_out_flat_ones(tmp_path):
    data = plain_folder(tmp_path, "A b\n", "x y\n", alignment=write(tmp_path / "a", "0-1 1-0\n"))
    pairs = data.reader(PAIR_COLUMNS)(*data.files(SHARDS))
    assert pairs.trees.words.to_lists() == [["a", "b"]]
    assert pairs.trees.heads.to_lists() == [[0, 0]]
    assert pairs.trees.tags.to_lists() == pairs.trees.relations.to_lists() == [["_", "_"]]
    assert pairs.links.to_lists() == [[[0, 1], [1, 0]]]
    assert data.preprocessing == Preprocessing(parser="none")
    assert not data.has_units and not data.files("units")
    with pytest.raises(DbicsError, match=r"dbilm needs source trees.*--trees.*, or use bilm$"):
        data.require_trees("dbilm", "use bilm")


def test_raw_text_without_a_parser_is_segmented_and_aligned(tmp_path):
    text = {"raw": True, "language": "fr", "target_language": "en"}
    data = plain_folder(tmp_path, "L'eau.\n" * 9, "It's water.\n" * 9, **text)
    pairs = data.reader(PAIR_COLUMNS)(*data.files(SHARDS))
    assert pairs.trees.words.to_lists()[0] == ["l'", "eau", "."]
    assert pairs.target.to_lists()[0] == ["it", "'s", "water", "."]
    assert data.preprocessing == Preprocessing(
        source_language="fr",
        target_language="en",
        source_segmenter="unicode",
        target_segmenter="unicode",
        parser="none",
    )


def test_raw_text_in_which_nothing_can_be_linked_is_refused(tmp_path):
    text = {"raw": True, "language": "en", "target_language": "zh"}
    with pytest.raises(DbicsError, match=r"no usable pair .*no links: 9"):
        plain_folder(tmp_path, "one two three four five\n" * 9, "医生买了汽车。\n" * 9, **text)


def test_a_corpus_file_needs_its_target_language(tmp_path):
    pairs = write(tmp_path / "pairs.tsv", "It's water.\tC'est de l'eau.\n")
    with pytest.raises(DbicsError, match="--target-language"):
        extract(pairs, source_language="en", parser="none", out=tmp_path / "data")


@pytest.mark.parametrize(
    ("language", "line"),
    [("zh", "医生买了汽车。"), ("de", "Geht's z.B. per E-Mail?"), ("en", "Mr. Li's boat, etc.")],
)
def test_tokenize_gives_the_tokens_of_extract(tmp_path, language, line):
    text = {"raw": True, "language": language, "target_language": language}
    data = plain_folder(tmp_path, f"{line}\n" * 9, f"{line}\n" * 9, **text)
    words = data.reader(PAIR_COLUMNS)(*data.files(SHARDS)).target.to_lists()[0]
    tokenize(source=write(tmp_path / "new", f"{line}\n"), language=language, out=tmp_path / "out")
    assert unescape((tmp_path / "out").read_text()).lower().split() == words


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trees": "t", "source": "f"}, "in place of --trees"),
        ({}, "give --source"),
        ({"source": "f", "raw": True}, "needs its language"),
        ({"source": "f", "raw": True, "language": "en"}, "such as --target-language"),
    ],
)
def test_what_does_not_suit_parser_none_is_refused(tmp_path, options, message):
    with pytest.raises(DbicsError, match=message):
        extract(target="e", parser="none", out=tmp_path / "data", **options)


def test_no_units_leaves_out_only_the_units_and_ibm1(toy, toy_data, tmp_path, dbics):
    dbics("extract", *flags(**toy, out=tmp_path / "data", shard_pairs=1100), "--no-units")
    lean, full = (DataFolder(UPath(path)).manifest for path in (tmp_path / "data", toy_data))
    left_out = {"ibm1.parquet", *(f"units/part-00000{index}.parquet" for index in range(3))}
    assert set(full.files) - set(lean.files) == left_out
    assert lean.checksums.items() < full.checksums.items()
    assert lean.counts == full.counts
