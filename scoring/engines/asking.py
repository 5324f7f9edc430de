"""Asks a live engine for the candidates of the sentences that the memory lacks."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..system.pieces import Piece, untranslated
from ..system.sentence_translator import Request
from ..system.system import System
from .candidates import Candidate, Engine, as_candidate_lists
from .linked_candidates import CandidateLinker


@dataclass(frozen=True)
class Asker:
    """One call's use of an engine."""

    engine: Engine
    system: System
    linker: CandidateLinker
    request: Request

    def ask(self, documents: Sequence[list[Piece]], consecutive: bool) -> list[list[Candidate]]:
        """The candidates of each untranslated piece."""
        sources = [piece.source for piece in untranslated(list(documents))]
        return as_candidate_lists(self.engine(sources) if sources else [], len(sources))
