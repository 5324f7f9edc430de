"""Turns the texts that a caller gives or a line stores into pairs, or refuses them."""

from collections.abc import Sequence
from typing import Any

from ...etl.formats.corpora.characters import without_controls
from ...etl.formats.corpora.jsonl import CONTEXT_KEY
from ...etl.formats.corpora.omissions import Pair
from ...etl.formats.message_context import MessageContext, MessagePair
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_LEARNT_CHARACTERS


class PairError(DbicsError):
    """A fault of the pairs that were given, and not of the system. Its message names no file."""


def clean_pairs(sources: Sequence[str], targets: Sequence[str]) -> list[Pair]:
    """Texts as pairs, stripped as a corpus's are. If any is no pair of texts, all are refused."""
    if isinstance(sources, str) or isinstance(targets, str):
        raise PairError("give the sources and the targets as lists of strings")
    if len(sources) != len(targets):
        raise PairError(f"there are {len(sources)} sources, but {len(targets)} targets")
    pairs = []
    for number, (source, target) in enumerate(zip(sources, targets, strict=True), 1):
        try:
            pairs.append((clean_text(source), clean_text(target)))
        except ValueError as error:
            raise PairError(f"pair {number} cannot be learnt: {error}") from error
    return pairs


def clean_text(text: object) -> str:
    """One side of a pair, stripped. Raises a ValueError that says why if it cannot be learnt."""
    if not isinstance(text, str):
        raise ValueError(f"a side is {type(text).__name__}, and not a string")
    if len(text) > MAX_LEARNT_CHARACTERS:
        raise ValueError(f"a side has over {MAX_LEARNT_CHARACTERS:,} characters")
    text.encode()  # a lone surrogate is no text
    text = without_controls(text).strip()
    if not text:
        raise ValueError("a side is empty")
    return text


def pair_fields(pair: MessagePair) -> dict[str, Any]:
    """A pair as a line of JSON stores it."""
    fields: dict[str, Any] = {"source": pair.source, "target": pair.target}
    return fields | {CONTEXT_KEY: pair.context.to_json()} if pair.context else fields


def pair_in(fields: dict[str, Any]) -> MessagePair:
    """The pair that `pair_fields` gave. Raises a ValueError or a KeyError if there is none."""
    source, target = clean_text(fields["source"]), clean_text(fields["target"])
    return MessagePair(source, target, MessageContext.from_json(fields.get(CONTEXT_KEY)))
