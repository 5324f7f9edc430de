"""An explanation as plain text for a terminal."""

from collections.abc import Sequence

from rich.cells import cell_len

from .units import ExplainedCandidate, Explanation, Influence

_INDENT = "   "  # what follows a candidate's number lines up under its text
_UNIT_HEADER = ("unit", "source", "score", "change if hidden")


def as_text(explanation: Explanation) -> str:
    """The source, and then each candidate with its score and a table of its units.

    Control characters, which a terminal would obey, are written as escapes.
    """
    source_words = [_printable(word) for word in explanation.words]
    best_score = max(candidate.score or 0 for candidate in explanation.candidates)
    lines = [" ".join(source_words)]
    for number, candidate in enumerate(explanation.candidates, 1):
        lines.append("")
        lines.append(f"{number}. {_printable(' '.join(candidate.words))}")
        lines.append(_INDENT + _verdict(candidate, best_score, source_words))
        for line in _align_columns([_UNIT_HEADER, *_unit_rows(candidate, source_words)]):
            lines.append(_INDENT + line)
    return "\n".join(lines)


def _verdict(candidate: ExplainedCandidate, best_score: float, source_words: Sequence[str]) -> str:
    """A candidate's score, how far it is behind the best, and the word most to blame."""
    deficit = best_score - (candidate.score or 0)
    standing = f"{deficit:.2f} behind the best" if deficit else "the best"
    verdict = f"score {candidate.score:z.2f}, {standing}"
    if candidate.decider:
        word = _name_word(candidate.decider, source_words)
        gap = deficit - candidate.decider.effect
        side = "ahead" if gap < 0 else "behind"
        verdict += f"; with {word} hidden it would be {abs(gap):.2f} {side}"
    return verdict


def _unit_rows(candidate: ExplainedCandidate, source_words: Sequence[str]) -> list[list[str]]:
    """The cells under `_UNIT_HEADER` for each of a candidate's units."""
    rows = []
    for unit in candidate.units:
        target_words = _printable(" ".join(candidate.words[unit.start : unit.end]))
        score = "" if unit.score is None else f"{unit.score:+z.2f}"
        context = ""
        if unit.context:
            context = f"{_name_word(unit.context, source_words)} {-unit.context.effect:+z.2f}"
        rows.append([target_words, source_words[unit.source], score, context])
    return rows


def _name_word(influence: Influence, source_words: Sequence[str]) -> str:
    """An influential source word, with its position counted from 1."""
    return f"{source_words[influence.word]} (word {influence.word + 1})"


def _align_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """A table's rows as lines, padded by their width on screen: a Chinese character takes two."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = []
        for cell, width in zip(row, widths, strict=True):
            cells.append(cell + " " * (width - cell_len(cell)))
        lines.append("  ".join(cells).rstrip())
    return lines


def _printable(text: str) -> str:
    """The text with each unprintable character as its Python escape."""
    return "".join(
        character if character.isprintable() else ascii(character).strip("'") for character in text
    )
