from collections import Counter
from itertools import product

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from upath import UPath

from dbics.etl import align, extract
from dbics.etl.alignment import cooccurrence
from dbics.etl.alignment.cells import GridCells
from dbics.etl.alignment.forward_backward import JUMP_DISTANCES, NULL_PROBABILITY, ZERO_JUMP
from dbics.etl.alignment.grid import alignment_grids
from dbics.etl.alignment.hmm import HmmParameters, best_positions, expectation_step
from dbics.etl.alignment.lanes import LANES
from dbics.etl.alignment.lexicon import COUNT_SCALE, SOURCE_SHIFT
from dbics.etl.alignment.lexicon_parts import LexiconParts
from dbics.etl.alignment.packed_pairs import pack_pairs, unpack_pairs
from dbics.etl.alignment.symmetrisation import symmetrise
from dbics.etl.runtime.files.manifests import read_manifest
from dbics.etl.runtime.files.parquet import write_batch
from dbics.etl.runtime.runners.local import LocalRunner
from dbics.etl.runtime.runners.sums import sum_batches
from dbics.etl.text.vocabulary import Vocabulary
from dbics.schemas import DbicsError
from dbics.schemas.arrow import KEYED_COUNTS
from dbics.schemas.limits import MAX_TOKENS
from dbics.schemas.manifest import GIVEN, NO_PARSER, Preprocessing
from dbics.schemas.ragged import Ragged
from dbics.schemas.settings import SYMMETRISATIONS
from dbics.schemas.symbols import EMPTY, FIRST_WORD, UNKNOWN
from tests.plain import alignment as plain
from tests.plain import files
from tests.writing import write


def grid_of(rows, columns):
    sides = Ragged.from_lists([range(4, 4 + rows)]), Ragged.from_lists([range(200, 200 + columns)])
    return next(alignment_grids(*sides))


def random_sentences(rng, count, id_count):
    lengths = rng.integers(1, 9, count)
    return [(FIRST_WORD + rng.zipf(1.3, n) % (id_count - FIRST_WORD)).tolist() for n in lengths]


def as_dict(counts):
    return dict(zip(counts["key"].to_pylist(), counts["count"].to_pylist(), strict=True))


def all_links(path):
    return {(n, *link) for n, line in enumerate(files.lines(path)) for link in files.links(line)}


def agreement(one, other):
    ours, theirs = all_links(one), all_links(other)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


@given(st.integers(1, 4), st.integers(1, 4), st.integers(0, 999))
def test_posteriors_equal_a_sum_over_all_paths(rows, columns, seed):
    rng = np.random.default_rng(seed)
    counts = rng.uniform(1, 9, (rows + 1, columns + 1)).astype(np.float32)
    jumps = rng.uniform(0.1, 1, (2, JUMP_DISTANCES)).astype(np.float32)
    totals = np.full(400, 49, np.float32)
    found = counts.copy()
    expectation_step(
        grid_of(rows, columns), found.reshape(-1), HmmParameters(totals, totals, jumps)
    )

    forward, reverse = (
        plain.hmm_posteriors(
            table[1:].astype(float), lambda d, w=way: w[ZERO_JUMP + d], NULL_PROBABILITY
        )
        for table, way in zip((counts.T, counts), jumps, strict=True)
    )
    np.testing.assert_allclose(found[1:, 1:], forward[:, 1:].T * reverse[:, 1:], atol=2e-4)
    np.testing.assert_allclose(found[0, 1:], forward[:, 0], atol=2e-4)
    np.testing.assert_allclose(found[1:, 0], reverse[:, 0], atol=2e-4)


@pytest.mark.parametrize(
    ("rows", "columns"), [(1, 2 * LANES), (5, 6), (LANES - 1, LANES), (2 * LANES + 7, LANES + 2)]
)
def test_long_pairs_posteriors_jumps_and_best_links_equal_those_by_matrices(rows, columns):
    rng = np.random.default_rng(rows)
    counts = rng.uniform(1, 9, (rows + 1, columns + 1)).astype(np.float32)
    jumps = rng.uniform(0.1, 1, (2, JUMP_DISTANCES)).astype(np.float32)
    totals = np.full(400, 49, np.float32)
    grid, parameters = grid_of(rows, columns), HmmParameters(totals, totals, jumps)
    found = counts.copy()
    best = best_positions(grid, found.reshape(-1), parameters)
    jump_counts = expectation_step(grid, found.reshape(-1), parameters) / COUNT_SCALE

    posteriors = []
    for way, table in enumerate([counts.T, counts]):
        expected, expected_jumps = plain.forward_backward(
            table[1:].astype(float), lambda d, w=way: jumps[w, ZERO_JUMP + d], NULL_PROBABILITY
        )
        by_distance = [expected_jumps[index - ZERO_JUMP] for index in range(JUMP_DISTANCES)]
        np.testing.assert_allclose(jump_counts[way], by_distance, rtol=1e-3, atol=1e-6)
        assert best[way][1:].tolist() == expected.argmax(axis=1).tolist()
        posteriors.append(expected[:, 1:])
    np.testing.assert_allclose(found[1:, 1:], posteriors[0].T * posteriors[1], rtol=1e-3)


@pytest.mark.parametrize("min_association", [0, 0.03])
@pytest.mark.parametrize(("part_tokens", "chunk_entries"), [(10**6, 10**6), (100, 50)])
def test_the_first_round_matches_its_definition(
    min_association, part_tokens, chunk_entries, monkeypatch, tmp_path
):
    monkeypatch.setattr(cooccurrence, "MIN_ASSOCIATION", min_association)
    monkeypatch.setattr(cooccurrence, "_TOKENS_IN_A_PART", part_tokens)
    monkeypatch.setattr(cooccurrence, "_ENTRIES_IN_A_CHUNK", chunk_entries)
    rng = np.random.default_rng(0)
    stems = Vocabulary(pa.record_batch({"word": list(map(str, range(90))), "count": [20] * 90}))
    sides = [random_sentences(rng, 200, stems.size + 10) for _ in range(2)]
    shards = [UPath(tmp_path / name) for name in "abc"]
    for shard, rows in zip(shards, [slice(150), slice(0), slice(150, None)], strict=True):
        write_batch(shard, pack_pairs(*(Ragged.from_lists(side[rows]) for side in sides)))
    parts = cooccurrence.count_cooccurrences(
        LocalRunner(), shards, stems.size, 1800, UPath(tmp_path)
    )
    lexicon = LexiconParts(UPath(tmp_path), parts, stems.size, stems.size).load()

    known = [[[w if w < stems.size else UNKNOWN for w in row] for row in side] for side in sides]
    expected = plain.first_round(zip(*known, strict=True), EMPTY, min_association)
    found = {(f, e): n for f, e, n in (row.values() for row in lexicon.entries().to_pylist())}
    assert list(found) == sorted(expected)
    assert found == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("share", [0, 10, 100])
def test_cells_are_summed_by_their_words(share):
    rng = np.random.default_rng(0)
    id_count = 10_000  # several blocks of both bitmaps
    sides = [Ragged.from_lists(random_sentences(rng, 300, id_count)) for _ in range(2)]
    grid = next(alignment_grids(*sides))
    cells = GridCells(grid, id_count, id_count)
    cells.values[:] = rng.integers(4, size=len(cells.values)) / 4

    values = iter(cells.values.tolist())
    expected = Counter()
    for source, target in zip(grid.source.to_lists(), grid.target.to_lists(), strict=True):
        for (f, e), value in zip(product(source, target), values, strict=False):
            if value > 0 and value >= share / (len(source) * len(target)):
                expected[f << SOURCE_SHIFT | e] += value * COUNT_SCALE
    cells.drop_below(share)
    assert list(as_dict(cells.counts()).items()) == sorted(expected.items())


@given(st.lists(st.dictionaries(st.integers(-20, 20), st.integers(0, 1 << 50))))
def test_keyed_counts_are_summed_in_order(terms):
    batches = [
        pa.record_batch([sorted(term), [term[key] for key in sorted(term)]], KEYED_COUNTS)
        for term in terms
    ]
    expected = [(key, sum(t.get(key, 0) for t in terms)) for key in sorted(set().union(*terms))]
    sums = sum_batches(batches, KEYED_COUNTS)
    assert (len(sums), list(as_dict(sums).items())) == (len(expected), expected)
    assert list(map(as_dict, batches)) == terms


@given(st.lists(st.lists(st.integers(0, 2**31 - 1))), st.integers(0, 3))
def test_packed_pairs_unpack_from_any_slice(sentences, start):
    pairs = pack_pairs(Ragged.from_lists(sentences), Ragged.from_lists(sentences[::-1]))
    source, target = unpack_pairs(pairs[start:])
    assert (source.to_lists(), target.to_lists()) == (sentences[start:], sentences[::-1][start:])


@pytest.mark.parametrize("method", SYMMETRISATIONS)
@given(st.integers(1, 8), st.integers(1, 8), st.integers(0, 999))
def test_symmetrisation_matches_its_definition(method, rows, columns, seed):
    rng = np.random.default_rng(seed)
    best_source = np.append(0, rng.integers(rows + 1, size=columns)).astype(np.int32)
    best_target = np.append(0, rng.integers(columns + 1, size=rows)).astype(np.int32)
    forward = {(i - 1, j) for j, i in enumerate(best_source[1:].tolist()) if i}
    reverse = {(i, j - 1) for i, j in enumerate(best_target[1:].tolist()) if j}
    found = symmetrise(grid_of(rows, columns), best_source, best_target, method)
    assert list(map(tuple, found.values.tolist())) == sorted(
        plain.symmetrise(forward, reverse, method)
    )


def test_real_links_mostly_agree_with_fast_aligns(real, tmp_path):
    align(source=real["source"], target=real["target"], out=tmp_path / "links")
    assert agreement(tmp_path / "links", real["alignment"]) > 0.55


def test_a_saved_model_gives_the_same_links_whatever_the_shards(real, tmp_path):
    sides = {"source": real["source"], "target": real["target"]}
    align(**sides, out=tmp_path / "one", save_model=tmp_path / "model")
    align(**sides, out=tmp_path / "many", shard_pairs=900)
    align(**sides, out=tmp_path / "forced", model=tmp_path / "model")
    assert len({(tmp_path / name).read_bytes() for name in ("one", "many", "forced")}) == 1


def test_a_saved_model_records_given_tokens_and_no_parser(tmp_path):
    text = write(tmp_path / "text", "a b\n")
    align(source=text, target=text, out=tmp_path / "links", save_model=tmp_path / "model")
    recorded = Preprocessing.of(read_manifest(UPath(tmp_path / "model"), "aligner"))
    assert (recorded.source_segmenter, recorded.target_segmenter) == (GIVEN, GIVEN)
    assert recorded.parser == NO_PARSER


def test_a_trained_model_force_aligns_new_pairs(toy_model, toy_list, tmp_path):
    align(source=toy_list["zh"], target=toy_list["en"], model=toy_model, out=tmp_path / "links")
    assert agreement(tmp_path / "links", toy_list["align"]) > 0.95


def test_empty_and_over_long_pairs_keep_their_lines(tmp_path):
    text = write(tmp_path / "text", f"a b\n\n{'a ' * (MAX_TOKENS + 1)}\nb a b\n")
    counts = align(source=text, target=text, out=tmp_path / "links", max_length=2)
    assert counts["dropped"] == {"empty": 1, "too long": 1}
    assert (tmp_path / "links").read_text() == "0-0 1-1\n\n\n0-0 1-1 2-2\n"


def test_nothing_to_learn_from_is_refused(tmp_path):
    text = write(tmp_path / "text", "\na b c\n")
    with pytest.raises(DbicsError, match="empty: 1, too long: 1"):
        align(source=text, target=text, out=tmp_path / "links", max_length=2)


def test_extract_aligns_as_align_does(real, tmp_path):
    align(source=real["source"], target=real["target"], out=tmp_path / "links")
    given = extract(**real | {"alignment": tmp_path / "links"}, out=tmp_path / "given")
    found = extract(trees=real["trees"], target=real["target"], out=tmp_path / "found")
    assert found.counts == given.counts
    shard = "shards/part-000000.parquet"
    assert (tmp_path / "found" / shard).read_bytes() == (tmp_path / "given" / shard).read_bytes()
