"""The links, phrase segmentation and tags that an n-best list gives for its hypotheses."""

import numpy as np

from ...etl.formats.annotations.pharaoh import MALFORMED, parse_pharaoh
from ...etl.formats.lines.spans import ByteSpans, read_integer
from ...etl.formats.lines.tokens import is_blank
from ...etl.runtime.kernels import inner_kernel, kernel
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses, Text
from .entries import Entries

_DASH = ord("-")
_EQUALS = ord("=")
_PAST_ANY_SENTENCE = 10**9  # a source position that still fits 32 bits


def read_links(entries: Entries) -> Ragged | None:
    """Each entry's links, [links, 2], as the decoder counts tokens; None if the list has none."""
    if "soft links" in entries.layout.fields:
        return _read_likeliest_links(entries)
    if "links" not in entries.layout.fields:
        return None
    links, faulty = parse_pharaoh(entries.field("links"))
    reason, detail = MALFORMED
    entries.refuse(faulty, reason, detail)
    return links


def read_phrases(entries: Entries, target: Ragged) -> Array:
    """The source start and end of each target token's phrase: [target tokens, 2].

    `target` holds the entries' tokens. A token that no segmentation covers gets a span from 0 to
    past the end of any sentence, for the caller to cut.
    """
    source_lengths = np.full(len(entries), _PAST_ANY_SENTENCE)
    phrases = Hypotheses.unsegmented_phrases(source_lengths, target)
    if "segmentation" in entries.layout.fields:
        faulty = np.zeros(len(entries), np.bool_)
        _read_segmentation(entries.field("segmentation"), target.with_values(phrases), faulty)
        detail = "expected spans such as 0-1=0-2 2=3 that lie inside the hypothesis"
        entries.refuse(faulty, "malformed segmentation", detail)
    return phrases


def read_tags(entries: Entries, target: Ragged) -> Text | None:
    """The tag of each token of `target`, if the list has a field such as `Tags= DT NN`."""
    if "tags" not in entries.layout.fields:
        return None
    tokens = entries.field("tags").tokenised()
    follows_label = tokens.codes.positions() > 0
    tags = tokens._replace(codes=tokens.codes.filter(follows_label))
    detail = "expected Tags= and then a tag for each token"
    entries.refuse(tags.codes.lengths != target.lengths, "malformed tags", detail)
    return tags


def _read_likeliest_links(entries: Entries) -> Ragged:
    """Links from Marian's soft alignment: each target token to its likeliest source token.

    The field has a row of probabilities for each target token. Their last column is the source's
    end-of-sentence symbol, which is never chosen.
    """
    links_by_entry = []
    for entry, field in enumerate(entries.field("soft links").strings()):
        try:
            probabilities = np.array([row.split(",") for row in field.split()], float, ndmin=2)
        except ValueError as error:
            detail = "expected rows of probabilities"
            raise entries.error(entry, "malformed links", detail) from error
        of_words = probabilities[:, :-1]  # [target tokens, source tokens]
        likeliest = of_words.argmax(axis=1).tolist() if of_words.size else []
        links_by_entry.append([(source, target) for target, source in enumerate(likeliest)])
    return Ragged.from_lists(links_by_entry, width=2)


@inner_kernel
def _read_span(data: Array, cursor: int, end: int) -> tuple[int, int, int]:
    """Read a span such as `3` or `3-5`: its first and last positions, and the byte after it.

    A number that is missing reads as -1.
    """
    first, cursor = read_integer(data, cursor, end)
    if cursor < end and data[cursor] == _DASH:
        last, cursor = read_integer(data, cursor + 1, end)
        return first, last, cursor
    return first, first, cursor


@kernel
def _read_segmentation(fields: ByteSpans, phrases: Ragged, faulty: Array) -> None:
    """Read Moses's `source span=target span` pairs, such as `0-1=0-2 2=3`, from each field.

    It writes each target token's source start and end into `phrases`, which has a row for each
    field, and marks in `faulty` the fields that are malformed or reach past their hypothesis.
    """
    data = fields.data
    for entry in range(len(faulty)):
        cursor = fields.start[entry]
        field_end = fields.end[entry]
        first_token = phrases.offsets[entry]
        token_count = phrases.offsets[entry + 1] - first_token
        while cursor < field_end:
            if is_blank(data[cursor]):
                cursor += 1
                continue
            source_first, source_last, cursor = _read_span(data, cursor, field_end)
            has_equals = cursor < field_end and data[cursor] == _EQUALS
            target_first, target_last, cursor = _read_span(data, cursor + 1, field_end)
            lacks_number = min(target_first, source_first, source_last) < 0
            if not has_equals or lacks_number or target_last >= token_count:
                faulty[entry] = True
                break
            for token in range(first_token + target_first, first_token + target_last + 1):
                phrases.values[token, 0] = source_first
                phrases.values[token, 1] = source_last + 1
