"""The page that `build` leaves in a system folder: its scores, and what it learnt from."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from upath import UPath

from ...schemas.manifest import Preprocessing
from .pages import write_page

REPORT_PAGE = "report.html"


class Example(NamedTuple):
    """A held-back sentence, with the system's translation and the corpus's."""

    source: str
    translation: str
    reference: str
    chrf: float


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """A system's scores on sentences that it did not learn from."""

    sentences: int
    bleu: float
    chrf: float
    exact: int  # translations that are their reference, letter for letter
    signature: str  # sacrebleu's, of BLEU
    examples: list[Example]  # evenly spread, from the best to the worst

    def scores(self) -> dict[str, Any]:
        """The figures, as a manifest holds them."""
        return {
            "sentences": self.sentences,
            "BLEU": round(self.bleu, 2),
            "chrF": round(self.chrf, 2),
            "exact": self.exact,
        }


def write_build_report(
    out: UPath,
    preprocessing: Preprocessing,
    counts: dict[str, Any],
    assessment: Assessment,
    stages: list[dict[str, Any]],
) -> None:
    """Write the page, given the system's manifest's counts and its stages' summaries."""
    write_page(
        out,
        "build.html",
        preprocessing=preprocessing,
        counts=counts,
        assessment=assessment,
        stages=stages,
    )
