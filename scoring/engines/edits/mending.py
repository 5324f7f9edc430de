"""Mends a close match: where its source differs from a sentence, the engine's words go in."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from .linked_text import LinkedText, Word


def mend(match: LinkedText, engine: LinkedText) -> list[Word]:
    """The match's translation, mended wherever both sides of a difference are whole phrases."""
    patches = []
    differences = SequenceMatcher(None, match.source, engine.source, autojunk=False).get_opcodes()
    for kind, match_start, match_end, start, end in differences:
        if kind not in ("replace", "delete"):
            continue
        old = _phrase(match.words, range(match_start, match_end))
        new = _phrase(engine.words, range(start, end))
        if old and (new or kind == "delete"):
            patches.append((old, engine.words[new] if new else []))

    words = list(match.words)
    for old, new_words in sorted(patches, key=lambda patch: -patch[0].start):
        if new_words:
            new_words[0] = new_words[0]._replace(space=words[old.start].space)
        words[old] = new_words
    return words


def find_translations(text: LinkedText, phrase: list[str]) -> Iterator[list[Word]]:
    """The words that translate each occurrence of a folded source phrase, where those are a run."""
    for start in range(len(text.source)):
        if text.source[start : start + len(phrase)] == phrase:
            run = _phrase(text.words, range(start, start + len(phrase)))
            if run:
                yield text.words[run]


def _phrase(words: list[Word], positions: range) -> slice | None:
    """The run of words that translates these source positions and no others, if there is one."""
    linked = [j for j, word in enumerate(words) if not word.positions.isdisjoint(positions)]
    if not linked:
        return None
    run = slice(linked[0], linked[-1] + 1)
    is_consistent = all(word.positions.issubset(positions) for word in words[run])
    return run if is_consistent else None
