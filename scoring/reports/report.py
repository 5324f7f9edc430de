"""All that an experiment found, written as a page, as JSON, and as tables to paste."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from upath import UPath

from ...etl.runtime.files.outputs import atomic_write
from .charts import Chart
from .pages import write_page
from .tables import Table
from .typesetting import as_latex, as_markdown

FILES = PAGE, _JSON, MARKDOWN, _LATEX = "report.html", "results.json", "tables.md", "tables.tex"


@dataclass(frozen=True)
class Changes:
    """One system's changes to one set."""

    test_set: str
    baseline: str
    system: str
    model: str  # that scores the units; empty if the system has none
    sentences: list[dict[str, Any]]  # as `find_changes` gives them


@dataclass(frozen=True)
class Report:
    title: str
    warnings: list[str]
    tables: list[Table]
    signatures: list[str]
    gains: dict[str, list[Chart]]  # by table
    curves: list[Chart]
    changes: list[Changes]
    stages: list[dict[str, Any]]  # each one's label, folder and seconds

    def write(self, folder: UPath) -> dict[str, Any]:
        """Returns what the JSON file holds."""
        results = {key: value for key, value in asdict(self).items() if key != "changes"}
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
