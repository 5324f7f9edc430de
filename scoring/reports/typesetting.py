"""The report's tables as Markdown and as LaTeX. A name is never read as markup."""

import re
from collections.abc import Sequence

from .tables import ReportTable

_MARKDOWN_SPECIAL = re.compile(r"([\\`*_\[\]>|&~#$]|<(?! ))")  # no tag starts with a space
_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    # At the start of a row, LaTeX would read these as options of the line break before.
    | {character: "{" + character + "}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "†": r"$\dagger$",
        "▲": r"$\blacktriangle$",
        "△": r"$\vartriangle$",
        "→": r"$\rightarrow$",
        "•": r"$\bullet$",
    }
)


def as_markdown(table: ReportTable) -> str:
    """The table in Markdown, under a heading and above its legend."""
    header = _header(table)
    lines = [
        f"## {_escape_markdown(table.title)}",
        "",
        _markdown_row(header),
        _markdown_row(["---"] * len(header)),
        *map(_markdown_row, _body(table)),
        "",
        _escape_markdown(table.legend),
    ]
    return "\n".join(lines) + "\n"


def as_latex(table: ReportTable) -> str:
    """The table as a LaTeX float, which needs the packages booktabs and amssymb."""
    header = _header(table)
    alignments = "l" * len(header)
    caption = f"{table.title}. {table.legend}".translate(_LATEX_ESCAPES)
    lines = [
        r"\begin{table*}",
        r"\centering",
        r"\begin{tabular}{" + alignments + "}",
        r"\toprule",
        _latex_row(header),
        r"\midrule",
        *map(_latex_row, _body(table)),
        r"\bottomrule",
        r"\end{tabular}",
        r"\caption{" + caption + "}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _header(table: ReportTable) -> list[str]:
    """The plain text of the table's headings."""
    return ["System", *(f"{test_set} {metric}" for test_set, metric in table.columns)]


def _body(table: ReportTable) -> list[list[str]]:
    """The plain text of each system's row: its name, and its scores with marks and margins."""
    rows = []
    for system, cells in table.rows.items():
        scores = [f"{cell.value:.2f}{cell.marks} ± {cell.margin:.2f}" for cell in cells]
        rows.append([system, *scores])
    return rows


def _markdown_row(cells: Sequence[str]) -> str:
    """One line of a Markdown table, from plain text."""
    return "| " + " | ".join(map(_escape_markdown, cells)) + " |"


def _latex_row(cells: Sequence[str]) -> str:
    """One line of a LaTeX table, from plain text."""
    return " & ".join(cell.translate(_LATEX_ESCAPES) for cell in cells) + r" \\"


def _escape_markdown(text: str) -> str:
    """The text with a backslash before each character that Markdown could read as markup."""
    return _MARKDOWN_SPECIAL.sub(r"\\\1", text)
