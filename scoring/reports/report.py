"""All that an experiment found, written as a page, as JSON, and as tables to paste."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from .charts import Chart
from .pages import render_page
from .tables import ReportTable
from .typesetting import as_latex, as_markdown

PAGE = "report.html"
MARKDOWN = "tables.md"
RESULTS = "results.json"
_LATEX = "tables.tex"
FILES = (PAGE, RESULTS, MARKDOWN, _LATEX)


@dataclass(frozen=True)
class Changes:
    """The sentences of one test set that a system changed most from a baseline's translations."""

    test_set: str
    baseline: str
    system: str
    model: str  # that scores the units; empty if the system has none
    # The rest is as `find_changes` gives it.
    counts: dict[str, int]
    gains: list[dict[str, Any]]
    losses: list[dict[str, Any]]


@dataclass(frozen=True)
class Report:
    """The contents of an experiment's report."""

    title: str
    warnings: list[str]
    tables: list[ReportTable]
    signatures: list[str]  # sacrebleu's records of the metrics' settings
    gains: dict[str, list[Chart]]  # charts of BLEU gain, by their table's title
    curves: list[Chart]  # of training loss
    changes: list[Changes]
    jobs: list[dict[str, Any]]  # each one's label, folder and seconds

    def files(self) -> dict[str, bytes]:
        """The contents of the report's `FILES`, by name. Only the page shows the changes."""
        results = asdict(self)
        del results["changes"]
        results["stages"] = results.pop("jobs")  # as the folder of their outputs is named
        texts = {
            RESULTS: json.dumps(results, ensure_ascii=False, indent=1) + "\n",
            MARKDOWN: "\n".join(map(as_markdown, self.tables)),
            _LATEX: "\n".join(map(as_latex, self.tables)),
            PAGE: render_page("report.html", report=self),
        }
        return {name: text.encode() for name, text in texts.items()}
