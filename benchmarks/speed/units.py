"""From the corpus in memory to both sides of every unit, on one thread."""

import hashlib

import numpy as np
import pyarrow.parquet as pq

from benchmarks import corpus
from benchmarks.measuring import apart, timed
from benchmarks.speed.rows import beside
from dbics.etl.extraction.units import find_contexts, find_units, unit_words
from dbics.schemas.ragged import Ragged
from tests.plain import units

SIDES = ("source", "heads", "target")


def fast(shard):
    source, heads, target = (Ragged.from_arrow(shard[c].chunk(0)) for c in SIDES)
    links = Ragged.from_arrow(shard["links"].chunk(0), width=2)

    def find():
        found = find_units(target.offsets, links)
        tokens = source.offsets[found.source.row_ids()] + found.source.values
        contexts = find_contexts(heads).ids(source.values)[tokens]
        return np.stack([contexts, unit_words(target.values, found.start, found.length)], axis=1)

    find()  # this may compile kernels
    return timed(find)


def plain(shard):
    rows = shard.select([*SIDES, "links"]).to_pydict()
    rows["links"] = [list(zip(x[::2], x[1::2], strict=True)) for x in rows["links"]]
    found = (unit for pair in zip(*rows.values(), strict=True) for unit in units.units(*pair))
    return timed(lambda: [units.slots(unit, int, int) for unit in found])


def whole_corpus(data, find):
    digest, total = hashlib.sha256(), 0
    for path in sorted(data.glob("shards/*")):
        slots, seconds = find(pq.read_table(path).combine_chunks())
        digest.update(np.array(slots, np.int32))
        total += seconds
    return digest.digest(), total


def beside_plain(work):
    (found, ours), (wanted, theirs) = (
        apart(whole_corpus, corpus.data(work), find) for find in (fast, plain)
    )
    assert found == wanted
    beside("Finding the units", ours, "Plain Python", theirs, "The same units")
