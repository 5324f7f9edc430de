"""Paired tags such as <b> and </b>. Models never see them: they follow the words' links."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .protected import TAG, ProtectedSpan, find_protected
from .segmenter import Token, join_tokens

_TAG_NAME = re.compile(r"(?:</?|\{)([\w:.^-]+)")
_OPENING_TAGS = re.compile(r"\A(\s*)(?:<[^<>/]+>)+")
_WORDS_IN_BRACKETS = re.compile(r"<([^\W\d_]{4,}|[^\W\d_]++(?: [^\W\d_]++)++)>")
_SENTENCE_STOPS = tuple(".!?…。！？")
MAX_TAG_DEPTH = 50  # tags that are nested more deeply count as unpaired
_INSIDE_WEIGHT = 2  # of a link into a pair, so that one stray word does not cut its words in two
_PROTECTED_WEIGHT = 1000  # in words, so that an image or a variable stays in its own pair


@dataclass
class TagPair:
    """An opening and a closing tag, and what lies between them."""

    opening: str
    closing: str
    start: int  # the first token that it wraps, counted without paired tags
    end: int
    children: list["TagPair"] = field(default_factory=list)


def bracketed_words(tag: str) -> list[str]:
    """The words of a tag that may be a label's text, as `<no table>` may and `<br>` may not."""
    match = _WORDS_IN_BRACKETS.fullmatch(tag)
    return match[1].split() if match else []


def match_tags(tags: Sequence[tuple[int, str]]) -> dict[int, int]:
    """For each opening tag that is closed, its closing tag. Tags come with their positions."""
    closing_of = {}
    still_open: list[tuple[int, str]] = []
    for position, text in tags:
        match = _TAG_NAME.match(text)
        if match is None or text.endswith("/>"):
            continue
        name = match[1].lower()
        is_closing = text.startswith("</") or text.endswith("}")  # Phrase's is like <1}
        open_names = [open_name for _, open_name in still_open]
        if not is_closing and len(still_open) < MAX_TAG_DEPTH:
            still_open.append((position, name))
        elif is_closing and name in open_names:
            while still_open[-1][1] != name:  # such as <br>, which is never closed
                still_open.pop()
            opening, _ = still_open.pop()
            closing_of[opening] = position
    return closing_of


def paired_tags(
    text: str, spans: Iterable[ProtectedSpan]
) -> list[tuple[ProtectedSpan, ProtectedSpan]]:
    """The opening and the closing tag of each pair among a text's protected spans."""
    tags = [span for span in spans if span.span_class == TAG]
    closing_of = match_tags(list(enumerate(text[tag.start : tag.end] for tag in tags)))
    return [(tags[opening], tags[closing]) for opening, closing in closing_of.items()]


def unwrap(text: str) -> tuple[str, str, str] | None:
    """The tags before a text's words, those words, and the tags after them, if any stand outside.

    They are a pair that wraps the text whole, or else lone tags that are no words of its sentence.
    White space beside them goes with them.
    """
    if not (text.startswith(("<", "{")) or text.endswith(">")):
        return None
    spans = list(find_protected(text))
    pairs = paired_tags(text, spans)
    for opening, closing in pairs:
        if opening.start == 0 and closing.end == len(text):
            return _cut_out(text, opening.end, closing.start)
    wrapping = {tag for pair in pairs if pair[0].end < pair[1].start for tag in pair}
    lone_tags = [span for span in spans if span.span_class == TAG and span not in wrapping]
    start = _after_leading_tags(text, lone_tags)
    end = _before_trailing_tags(text, lone_tags)
    return _cut_out(text, start, end) if (start, end) != (0, len(text)) else None


def _cut_out(text: str, start: int, end: int) -> tuple[str, str, str] | None:
    """What is before a stretch of a text, the stretch without outer white space, and the rest."""
    content = text[start:end]
    if not content.strip():
        return None
    before, body, after = content.partition(content.strip())
    return text[:start] + before, body, after + text[end:]


def _after_leading_tags(text: str, tags: Sequence[ProtectedSpan]) -> int:
    """Where a sentence starts, after any tags that touch its first word or come before a capital.

    Any other may stand for a word, as in "<x1/> files were found".
    """
    start = 0
    for tag in tags:
        if text[start : tag.start].strip():
            break
        start = tag.end
    words = _OPENING_TAGS.sub(r"\1", text[start:])
    return start if words[:1].islower() or words.lstrip()[:1].isupper() else 0


def _before_trailing_tags(text: str, tags: Sequence[ProtectedSpan]) -> int:
    """Where a sentence ends, before any tags that touch its last word or come after its stop."""
    end = len(text)
    for tag in reversed(tags):
        if text[tag.end : end].strip():
            break
        end = tag.start
    words = text[:end]
    return end if words[-1:].islower() or words.rstrip().endswith(_SENTENCE_STOPS) else len(text)


def strip_tags(tokens: Sequence[Token]) -> tuple[list[Token], list[TagPair]]:
    """The tokens without paired tags, and the outermost pairs. An empty pair stays as one token."""
    tags = [(position, token.text) for position, token in enumerate(tokens) if token.word == TAG]
    closing_of = match_tags(tags)
    if not closing_of:
        return list(tokens), []
    kept: list[Token] = []
    spaced = _with_spaces_on_words(tokens, closing_of)
    pairs = _strip_range(spaced, range(len(tokens)), closing_of, kept)
    return kept, pairs


def _strip_range(
    tokens: Sequence[Token], positions: range, closing_of: dict[int, int], kept: list[Token]
) -> list[TagPair]:
    """Append these tokens to `kept` without their paired tags. Returns the outermost pairs."""
    pairs = []
    position = positions.start
    while position < positions.stop:
        last = closing_of.get(position, position)
        if last <= position + 1:
            text = tokens[position].text + join_tokens(tokens[position + 1 : last + 1])
            kept.append(tokens[position]._replace(text=text))
        else:
            start = len(kept)
            children = _strip_range(tokens, range(position + 1, last), closing_of, kept)
            opening = tokens[position].text
            pairs.append(TagPair(opening, tokens[last].text, start, len(kept), children))
        position = last + 1
    return pairs


def _with_spaces_on_words(tokens: Sequence[Token], closing_of: dict[int, int]) -> list[Token]:
    """The tokens, where one without a space has that of the tags that are set aside before it."""
    pairs = [(opening, closing) for opening, closing in closing_of.items() if closing > opening + 1]
    set_aside = {position for pair in pairs for position in pair}
    spaced = list(tokens)
    for position in range(1, len(tokens)):
        if position - 1 in set_aside and not tokens[position].space:
            spaced[position] = tokens[position]._replace(space=spaced[position - 1].space)
    return spaced


def restore_tags(
    target: Sequence[Token],
    pairs: Sequence[TagPair],
    linked_sources: Sequence[Sequence[int]],
    source_length: int,
) -> list[Token]:
    """The target's tokens, with each pair around the translation of what it wrapped.

    `linked_sources` has the source positions of each target token. Every tag comes out once, and
    the pairs nest as they did.
    """
    tokens = list(target)
    if not tokens:
        return [Token("".join(map(_without_content, pairs)), "", TAG)]
    whole_source = TagPair("", "", 0, source_length, list(pairs))
    _place_children(whole_source, range(len(tokens)), linked_sources, tokens)
    return tokens


def _place_children(
    parent: TagPair, room: range, linked_sources: Sequence[Sequence[int]], tokens: list[Token]
) -> None:
    """Write a pair's children into the text of the target tokens that the pair wraps."""
    taken: set[int] = set()
    spans = []
    for pair in parent.children:
        wraps_all = (pair.start, pair.end) == (parent.start, parent.end)
        spans.append(room if wraps_all else _best_span(pair, room, linked_sources, tokens, taken))
        taken.update(spans[-1])

    unplaced = ""
    for pair, linked_span in zip(parent.children, spans, strict=True):
        span = linked_span or _unlinked_neighbour(pair, room, linked_sources, taken)
        if not span:
            unplaced += _without_content(pair)
            continue
        taken.update(span)
        _place_children(pair, span, linked_sources, tokens)
        tokens[span[0]] = tokens[span[0]]._replace(text=pair.opening + tokens[span[0]].text)
        _append_text(tokens, span[-1], pair.closing)
    if unplaced:
        _append_text(tokens, room[-1], unplaced)


def _best_span(
    pair: TagPair,
    room: range,
    linked_sources: Sequence[Sequence[int]],
    tokens: Sequence[Token],
    taken: set[int],
) -> range:
    """The run of free target tokens with the most links into the pair, less those out of it."""
    best = range(0)
    best_score = 0
    start = room.start
    score = 0
    for position in room:
        if score <= 0:
            start = position
            score = 0
        sources = linked_sources[position]
        weight = _PROTECTED_WEIGHT if tokens[position].is_protected else 1
        if position in taken:
            score = 0
        elif any(pair.start <= source < pair.end for source in sources):
            score += _INSIDE_WEIGHT * weight
        elif sources:
            score -= weight
        if score > best_score:
            best = range(start, position + 1)
            best_score = score
    return best


def _unlinked_neighbour(
    pair: TagPair, room: range, linked_sources: Sequence[Sequence[int]], taken: set[int]
) -> range:
    """A free target token without links, beside the translation of a word next to the pair.

    It is the likeliest translation of words that have no links either, such as "to".
    """
    for position in room:
        if position in taken or linked_sources[position]:
            continue
        follows = position - 1 in room and pair.start - 1 in linked_sources[position - 1]
        precedes = position + 1 in room and pair.end in linked_sources[position + 1]
        if follows or precedes:
            return range(position, position + 1)
    return range(0)


def _without_content(pair: TagPair) -> str:
    """A pair and its children, for when nothing that it wrapped was translated."""
    return pair.opening + "".join(map(_without_content, pair.children)) + pair.closing


def _append_text(tokens: list[Token], position: int, text: str) -> None:
    """Add to the end of one token's text."""
    tokens[position] = tokens[position]._replace(text=tokens[position].text + text)
