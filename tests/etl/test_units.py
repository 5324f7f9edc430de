import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dbics.etl import units
from dbics.etl.extraction.units import find_units
from dbics.schemas.ragged import Ragged
from tests import strategies
from tests.plain import files
from tests.plain import units as plain
from tests.writing import conllu, corpus, flags


def test_figure_1_of_the_paper(dbics, tmp_path):
    paths = corpus(
        tmp_path,
        conllu("zhongguo jintian gongbu le qunian de chengguo", [3, 3, 0, 3, 7, 5, 3]),
        "today china announced last year 's result\n",
        "1-0 0-1 2-2 4-3 4-4 5-5 6-6\n",
    )
    table = [
        ("today", "gongbu", "zhongguo le chengguo", "jintian", ""),
        ("china", "gongbu", "jintian le chengguo", "zhongguo", ""),
        ("announced", "", "", "gongbu", "zhongguo jintian le chengguo"),
        ("last year", "chengguo", "", "qunian", "de"),
        ("'s", "qunian", "", "de", ""),
        ("result", "gongbu", "zhongguo jintian le", "chengguo", "qunian"),
    ]
    names = "target", "parent", "siblings", "source", "children"
    wanted = [dict(zip(names, map(str.split, row), strict=True)) for row in table]
    assert json.loads(dbics("units", *flags(**paths)).stdout) == {"id": 0, "units": wanted}


@given(st.lists(strategies.pairs(), min_size=1, max_size=4))
def test_random_pairs_match_the_definition(tmp_path_factory, pairs):
    paths = corpus(
        tmp_path_factory.mktemp("pairs"),
        "".join(conllu(source, heads) for source, heads, _, _ in pairs),
        "".join(" ".join(target) + "\n" for _, _, target, _ in pairs),
        "".join(" ".join(f"{i}-{j}" for i, j in links) + "\n" for *_, links in pairs),
    )
    assert [pair["units"] for pair in units(**paths)] == [plain.units(*pair) for pair in pairs]


@given(strategies.pairs(), st.data())
def test_a_word_borrows_only_inside_its_phrase(pair, data):
    _, _, target, links = pair
    phrases = sorted(
        data.draw(st.lists(st.integers(0, 4), min_size=len(target), max_size=len(target)))
    )
    spans = np.array([(start, start + 1) for start in phrases], np.int32)
    found = find_units(np.array([0, len(target)]), Ragged.from_lists([links], 2), spans)
    positions = [None] * len(target)
    for source, start, length in zip(found.source.values, found.start, found.length, strict=True):
        positions[start : start + length] = [source] * length
    assert positions == plain.source_positions(len(target), links, phrases)


def test_real_pairs_match_the_definition(real):
    rows = zip(
        files.trees(real["trees"]),
        files.lines(real["target"]),
        files.lines(real["alignment"]),
        strict=True,
    )
    wanted = [
        plain.units(*tree, files.words(text), files.links(links)) for tree, text, links in rows
    ]
    assert [pair["units"] for pair in units(**real)] == wanted
