"""Proposes edits: the places where another version of a translation differs from the engine's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from .linked_text import LinkedText, Word

_MOST_JOINED = 3  # differences that are proposed as one edit, besides all of them together
_FINAL_MARKS = frozenset([*".,:;!?…。，：；！？،؟।", "..."])
_PLAIN_MARKS = str.maketrans("’“”„«»", "'" + 5 * '"')


class Proposal(NamedTuple):
    """New words for a span of the engine's text."""

    start: int  # in characters
    end: int
    new: str
    old_words: Sequence[Word]
    new_words: Sequence[Word]
    differences: int  # how many separate ones it joins
    is_whole: bool  # whether it gives all of its version
    version: Sequence[Word]

    @property
    def lost(self) -> list[Word]:
        """The old words that are not among the new ones."""
        return _without(self.old_words, self.new_words)

    @property
    def gained(self) -> list[Word]:
        """The new words that are not among the old ones."""
        return _without(self.new_words, self.old_words)

    @property
    def source_words(self) -> frozenset[str]:
        """The source words whose translation it changes."""
        return frozenset().union(*(word.depends_on for word in self.lost + self.gained))

    def applied_to(self, text: str) -> str:
        """The engine's text with this edit alone."""
        return text[: self.start] + self.new + text[self.end :]


def with_plain_marks(text: str) -> str:
    """A text with straight apostrophes and quotation marks, whose style no proposal is about."""
    return text.translate(_PLAIN_MARKS)


def with_ending_of(engine: LinkedText, version: Sequence[Word]) -> Sequence[Word]:
    """A version with the engine's final marks, unless its own are the source's.

    A close match ends as its own source does, which is no reason to change this sentence's end.
    """
    body, ending = _split_ending(version)
    if ending and [word.text for word in ending] == engine.source[-len(ending) :]:
        return version
    return [*body, *_split_ending(engine.words)[1]]


def _split_ending(words: Sequence[Word]) -> tuple[Sequence[Word], Sequence[Word]]:
    """Some words without the marks that end them, and those marks."""
    end = len(words)
    while end and words[end - 1].text in _FINAL_MARKS:
        end -= 1
    return words[:end], words[end:]


def propose(words: Sequence[Word], version: Sequence[Word]) -> Iterator[Proposal]:
    """The edits that take the engine's `words` towards another version.

    Each difference is one, and so is each short run of differences, since words may have moved or
    must agree.
    """
    if not words or not version:
        return
    old_keys, new_keys = [
        [with_plain_marks(word.text) for word in side] for side in (words, version)
    ]
    opcodes = SequenceMatcher(None, old_keys, new_keys, autojunk=False).get_opcodes()
    differences = [opcode[1:] for opcode in opcodes if opcode[0] != "equal"]
    for first, (start, _, new_start, _) in enumerate(differences):
        for count, (_, end, _, new_end) in enumerate(differences[first:], 1):
            is_whole = count == len(differences)
            if count > _MOST_JOINED and not is_whole:
                continue
            old, new = _never_empty(slice(start, end), slice(new_start, new_end))
            replacement = _replacement(words, version, old, new)
            yield Proposal(*replacement, words[old], version[new], count, is_whole, version)


def _never_empty(old: slice, new: slice) -> tuple[slice, slice]:
    """Two runs of words, with a neighbour that both have if either is empty."""
    if old.start < old.stop and new.start < new.stop:
        return old, new
    if old.start > 0:
        return slice(old.start - 1, old.stop), slice(new.start - 1, new.stop)
    return slice(old.start, old.stop + 1), slice(new.start, new.stop + 1)


def _replacement(
    words: Sequence[Word],
    version: Sequence[Word],
    old: slice,
    new: slice,
) -> tuple[int, int, str]:
    """The start, the end and the new text that put one run of words in the place of another.

    The space at either end is the text's own, unless only one of the two has any there.
    """
    start = words[old.start].start
    end = words[old.stop - 1].end
    first, *others = version[new]
    text = first.text + "".join(word.space + word.text for word in others)
    if old.start > 0 and new.start > 0 and bool(first.space) != bool(words[old.start].space):
        start = words[old.start - 1].end
        text = first.space + text
    is_followed = old.stop < len(words) and new.stop < len(version)
    if is_followed and bool(version[new.stop].space) != bool(words[old.stop].space):
        end = words[old.stop].start
        text += version[new.stop].space
    return start, end, text


def _without(words: Sequence[Word], others: Sequence[Word]) -> list[Word]:
    """The words that are left once each of the others has struck out one with its spelling."""
    counts = Counter(word.text.lower() for word in others)
    left = []
    for word in words:
        counts[word.text.lower()] -= 1
        if counts[word.text.lower()] < 0:
            left.append(word)
    return left
