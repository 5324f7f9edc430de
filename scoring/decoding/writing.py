"""Paths of options as lines: translations, or an n-best list in Moses's format."""

from itertools import groupby

import numpy as np
import pyarrow as pa

from ...etl.readers.pharaoh import format_pharaoh
from ...etl.runtime.distinct import distinct_rows
from ...etl.text.columns import as_strings, join_columns, join_rows
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Text
from .columns import Columns
from .options import Options
from .paths import Paths

_BARS = " ||| "


def translations(options: Options, paths: Paths) -> pa.Array:
    return _joined(options.hypotheses.target, paths.options)


def list_lines(options: Options, paths: Paths, columns: Columns, first_id: int) -> pa.Array:
    """Id, text, features, total, segmentation and links; and tags if the options have them."""
    used, (_, _, target, links, _, tags) = paths.options, options.hypotheses
    lengths = target.codes.lengths[used.values]
    before = offsets_of(lengths)
    starts = before[:-1] - before[used.offsets][used.row_ids()]  # of each phrase in its target
    links = links.take(used.values)
    links.values[:, 1] += np.repeat(starts, links.lengths).astype(np.int32)
    spans = np.column_stack([options.spans[used.values], starts, starts + lengths])
    codes, first = distinct_rows(spans)
    segments = join_columns(_span(*spans[first, :2].T), "=", _span(*spans[first, 2:].T))

    fields: list[pa.Array | str] = [as_strings(paths.sentence + first_id), _BARS]
    fields += [translations(options, paths), " |||"]
    numbered = list(enumerate(columns.all))[columns.first_used :]
    for name, group in groupby(numbered, lambda item: item[1][0]):
        fields.append(f" {name}=")
        fields += [x for at, _ in group for x in (" ", as_strings(paths.values[:, at].round(4)))]
    fields += [_BARS, as_strings(paths.scores.round(5))]
    fields += [_BARS, join_rows(segments, used.with_values(codes), " ")]
    fields += [_BARS, format_pharaoh(Ragged(links.values, links.offsets[used.offsets]))]
    return join_columns(*fields, *([" ||| Tags= ", _joined(tags, used)] if tags else []))


def _joined(phrases: Text, paths: Ragged) -> pa.Array:
    tokens = phrases.codes.take(paths.values)
    rows = Ragged(tokens.values, tokens.offsets[paths.offsets])
    return join_rows(pa.array(phrases.spellings, pa.string()), rows, " ")


def _span(start: Array, end: Array) -> pa.Array:
    """`3` or `3-5`"""
    spans = zip(start.tolist(), (end - 1).tolist(), strict=True)
    return pa.array([f"{a}-{b}" if a < b else f"{a}" for a, b in spans], pa.string())
