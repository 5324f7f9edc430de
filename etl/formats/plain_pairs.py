"""Turns a program's messages into plain text, from which models can learn.

An ICU message gives its branches, a plural form gets a real number for its count, and doubled
apostrophes become single. A message that is to be translated is made plain in the same ways.
"""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from ...schemas.arrow import TEXT_PAIRS
from .apostrophes import has_doubled_apostrophes, with_single_apostrophes
from .corpora.omissions import Pair
from .icu_syntax import (
    CHOICE_KINDS,
    IcuChoice,
    IcuParts,
    IcuSyntaxError,
    has_choice,
    read_icu_message,
)
from .message_context import MessageContext, MessagePair
from .placeholders import placeholder_fault
from .plural_counts import count_placeholder, plain_number, with_number


def plain_pairs(pair: MessagePair, target_language: str) -> list[Pair]:
    """What a pair teaches. For any but a program's message, that is the pair itself."""
    if has_choice(pair.source):
        try:
            sides = read_icu_message(pair.source), read_icu_message(pair.target)
        except IcuSyntaxError:
            return []
        return list(dict.fromkeys(_branch_pairs(*sides, "", target_language)))
    if pair.context is None:
        return [pair.texts]
    return list(_plain_form(pair.source, pair.target, pair.number))


def plain_batch(pairs: pa.RecordBatch, target_language: str) -> pa.RecordBatch:
    """The TEXT_PAIRS that some MESSAGE_PAIRS teach."""
    may_have_choice = pc.match_substring_regex(pairs["source"], rf",\s*(?:{CHOICE_KINDS})\s*,")
    if pairs["context"].null_count == len(pairs) and not may_have_choice.true_count:
        return pairs.select(TEXT_PAIRS.names)
    plain = [each for pair in message_pairs(pairs) for each in plain_pairs(pair, target_language)]
    return pa.record_batch([[each[side] for each in plain] for side in (0, 1)], TEXT_PAIRS)


def message_pairs(pairs: pa.RecordBatch) -> list[MessagePair]:
    """The rows of some MESSAGE_PAIRS."""
    contexts = map(MessageContext.from_json, pairs["context"].to_pylist())
    return list(
        map(MessagePair, pairs["source"].to_pylist(), pairs["target"].to_pylist(), contexts)
    )


def _plain_form(source: str, target: str, number: str) -> Iterator[Pair]:
    """A text without choices and its translation, unless that is a form which omits its count."""
    if has_doubled_apostrophes(source) or has_doubled_apostrophes(target):
        source = with_single_apostrophes(source)
        target = with_single_apostrophes(target)
    if number and placeholder_fault(source, target):
        return
    placeholder = count_placeholder(source) if number == plain_number(number) else ""
    if placeholder:
        numbered_source = with_number(source, placeholder, number)
        numbered_target = with_number(target, placeholder, number)
        if numbered_source and numbered_target:
            source, target = numbered_source, numbered_target
    yield source, target


def _branch_pairs(source: IcuParts, target: IcuParts, number: str, language: str) -> Iterator[Pair]:
    """The pairs in two sides of a branch: the text around any choices, and their branches."""
    target_text = _text_around(target)
    source_text = _text_around(source)
    if (
        _has_words(source)
        and _has_words(target)
        and not placeholder_fault(source_text, target_text)
    ):
        yield from _plain_form(source_text, target_text, number)
    source_choices = {part.name: part for part in source if isinstance(part, IcuChoice)}
    for choice in target:
        if not isinstance(choice, IcuChoice) or choice.name not in source_choices:
            continue
        forms = choice.forms(language)
        for selector, branch in choice.branches.items():
            own_number = forms[selector].number if selector in forms else number
            source_branch = source_choices[choice.name].branch_for(selector)
            yield from _branch_pairs(source_branch, branch, own_number, language)


def _text_around(parts: IcuParts) -> str:
    """A branch with a placeholder for each choice in it."""
    return "".join(part if isinstance(part, str) else f"{{{part.name}}}" for part in parts).strip()


def _has_words(parts: IcuParts) -> bool:
    """Whether a branch has any text outside its choices."""
    return any(isinstance(part, str) and part.strip() for part in parts)
