"""All that an experiment found, written as a page, as JSON, and as tables to paste."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from upath import UPath

from ...etl.runtime.files.outputs import atomic_write
from .charts import Chart
from .pages import write_page
from .tables import ReportTable
from .typesetting import as_latex, as_markdown

PAGE = "report.html"
MARKDOWN = "tables.md"
_JSON = "results.json"
_LATEX = "tables.tex"
FILES = (PAGE, _JSON, MARKDOWN, _LATEX)


@dataclass(frozen=True)
class Changes:
    """The sentences of one test set that a system changed most from a baseline's translations."""

    test_set: str
    baseline: str
    system: str
    model: str  # that scores the units; empty if the system has none
    sentences: list[dict[str, Any]]  # as `find_changes` gives them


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
    stages: list[dict[str, Any]]  # each one's label, folder and seconds

    def write(self, folder: UPath) -> dict[str, Any]:
        """Write the report's `FILES` into a folder, and return what the JSON file holds.

        That is everything but the changes, which only the page shows.
        """
        results = asdict(self)
        del results["changes"]
        texts = {
            _JSON: json.dumps(results, ensure_ascii=False, indent=1) + "\n",
            MARKDOWN: "\n".join(map(as_markdown, self.tables)),
            _LATEX: "\n".join(map(as_latex, self.tables)),
        }
        for name, text in texts.items():
            with atomic_write(folder / name) as file:
                file.write(text.encode())
        write_page(folder / PAGE, "report.html", report=self)
        return json.loads(texts[_JSON])
