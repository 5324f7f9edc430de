"""An engine's translation of one sentence, and the edits that have been accepted for it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ...etl.writing.terms import Term
from ..glossaries.matching import find_form
from ..system.results import Edit, UsedTerm
from .flaws import find_text_flaws


@dataclass
class Revision:
    """Takes only such edits as leave each other alone, and lose no term or protected span."""

    source: str
    text: str  # as the engine gave it, to which the edits' spans refer
    terms: Sequence[Term]
    language: str
    edits: list[Edit] = field(default_factory=list)
    patterns: Sequence[str] = ()  # of the system's further placeholders

    @property
    def faults(self) -> int:
        """How many terms and protected spans are wrong after the edits so far."""
        return self._faults_with([])

    def repair(self, edit: Edit) -> None:
        """Take an edit if it removes a fault."""
        if self._is_apart(edit) and self._faults_with([edit]) < self.faults:
            self.edits.append(edit)

    def reword(self, edit: Edit) -> None:
        """Take an edit to some words if it adds no fault."""
        if edit.new != edit.old and self._is_apart(edit) and self._adds_no_fault(edit):
            self.edits.append(edit)

    def respell(self, edit: Edit) -> None:
        """Take an edit to a mark or a space, which may touch another."""
        is_outside = all(edit.end <= each.start or each.end <= edit.start for each in self.edits)
        after_space = [each.end for each in self.edits if each.new[-1:].isspace()]
        doubles_space = not edit.old and edit.start in after_space
        if is_outside and not doubles_space and self._adds_no_fault(edit):
            self.edits.append(edit)

    def faults_of(self, text: str) -> int:
        """How many terms and protected spans a translation of the sentence gets wrong."""
        lost_terms = len(self.terms) - len(self.used_terms(text))
        return lost_terms + len(find_text_flaws(self.source, text, self.patterns))

    def used_terms(self, text: str) -> list[UsedTerm]:
        """Those of the sentence's terms that a translation has."""
        used = [UsedTerm(term.text, find_form(text, term, self.language)) for term in self.terms]
        return [term for term in used if term.target]

    def _is_apart(self, edit: Edit) -> bool:
        """Whether an edit leaves the others' neighbours alone, on which their evidence rests."""
        return all(edit.end + 1 < each.start or each.end + 1 < edit.start for each in self.edits)

    def _adds_no_fault(self, edit: Edit) -> bool:
        """Whether the text is no more faulty with one more edit."""
        return self._faults_with([edit]) <= self.faults

    def _faults_with(self, more: list[Edit]) -> int:
        """The faults after the edits so far, and some more."""
        edited, _ = applied(self.text, self.edits + more)
        return self.faults_of(edited)


def applied(text: str, edits: Iterable[Edit]) -> tuple[str, list[Edit]]:
    """A text after some edits to it, and the edits with their spans in the new text."""
    edited = ""
    placed = []
    end = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        edited += text[end : edit.start]
        placed.append(edit._replace(start=len(edited), end=len(edited) + len(edit.new)))
        edited += edit.new
        end = edit.end
    return edited + text[end:], placed
