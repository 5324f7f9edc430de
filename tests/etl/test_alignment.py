import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from upath import UPath

from dbics.etl import align, extract
from dbics.etl.alignment.forward_backward import JUMP_DISTANCES, NULL_PROBABILITY, ZERO_JUMP
from dbics.etl.alignment.grid import alignment_grids
from dbics.etl.alignment.hmm import HmmParameters, expectation_step
from dbics.etl.alignment.symmetrisation import symmetrise
from dbics.etl.runtime.files.manifests import read_manifest
from dbics.schemas import DbicsError
from dbics.schemas.limits import MAX_TOKENS
from dbics.schemas.manifest import GIVEN, NO_PARSER, Preprocessing
from dbics.schemas.ragged import Ragged
from dbics.schemas.settings import SYMMETRISATIONS
from tests.plain import alignment as plain
from tests.plain import files
from tests.writing import write


def grid_of(rows, columns):
    sides = Ragged.from_lists([range(4, 4 + rows)]), Ragged.from_lists([range(20, 20 + columns)])
    return next(alignment_grids(*sides))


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
    totals = np.full(40, 49, np.float32)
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
