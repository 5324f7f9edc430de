"""Translations as the lines of an n-best list in Moses's format."""

import pyarrow as pa

from ...etl.formats.annotations.pharaoh import format_pharaoh
from ...etl.runtime.columns import as_strings, join_columns, join_rows
from ...etl.runtime.distinct import distinct_rows
from ...schemas.ragged import Array, Ragged
from .translations import Translations, joined_tokens

FEATURE_DECIMALS = 4
_TOTAL_DECIMALS = 5
_SEPARATOR = " ||| "


def format_moses_list(translations: Translations, first_id: int = 0) -> pa.Array:
    """A line for each translation: id, text, features, total, segmentation, links and any tags.

    `first_id` is the id of the batch's first sentence. The lines have no line ends.
    """
    hypotheses = translations.hypotheses()
    fields: list[pa.Array | str] = [as_strings(translations.sentence + first_id)]
    fields += [_SEPARATOR, joined_tokens(hypotheses.target)]
    fields += [" |||", *_feature_fields(translations)]
    fields += [_SEPARATOR, as_strings(translations.scores.round(_TOTAL_DECIMALS))]
    fields += [_SEPARATOR, _format_segmentation(translations.segmentation())]
    fields += [_SEPARATOR, format_pharaoh(hypotheses.links)]
    if hypotheses.tags is not None:
        fields += [_SEPARATOR, "Tags= ", joined_tokens(hypotheses.tags)]
    return join_columns(*fields)


def _feature_fields(translations: Translations) -> list[pa.Array | str]:
    """The pieces that join into each line's features, as in ` LM0= -9.1 TM0= -1.5 -2.2`."""
    fields: list[pa.Array | str] = []
    for (name, index), values in zip(translations.columns, translations.features.T, strict=True):
        if index == 0:
            fields.append(f" {name}=")
        fields += [" ", as_strings(values.round(FEATURE_DECIMALS))]
    return fields


def _format_segmentation(segmentation: Ragged) -> pa.Array:
    """Each translation's phrases as source span = target span, as in `0-1=0 2=1-3`."""
    codes, first_rows = distinct_rows(segmentation.values)
    distinct = segmentation.values[first_rows]  # [distinct phrases, 4]
    phrases = join_columns(_format_spans(distinct[:, :2]), "=", _format_spans(distinct[:, 2:]))
    return join_rows(phrases, segmentation.with_values(codes), " ")


def _format_spans(spans: Array) -> pa.Array:
    """Rows of a start and an end as their first and last positions: `3-5`, or `3` for one word."""
    texts = []
    for start, end in spans.tolist():
        last = end - 1
        texts.append(f"{start}-{last}" if start < last else f"{start}")
    return pa.array(texts, pa.string())
