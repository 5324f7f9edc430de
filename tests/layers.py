"""The source's layers, and what each file imports."""

import ast

from tests.settings import ROOT

# Lowest first. A layer is a subfolder, or a file that lies beside the subfolders.
LAYERS = {
    "schemas": [],
    "etl": [
        "runtime",
        "formats",
        "text",
        "meaning",
        "parsing",
        "writing",
        "alignment",
        "extraction",
        "phrase_tables",
    ],
    "training": [
        "sequences",
        "data",
        "counted",
        "networks",
        "trainer",
        "train_job",
        "train_command",
        "run",
    ],
    "scoring": [
        "nbest",
        "evaluation",
        "features",
        "rescoring",
        "scorers",
        "decoding",
        "tuning",
        "glossaries",
        "agreement",
        "system",
        "learning",
        "engines",
        "filtering",
        "documents",
        "translator",
        "explaining",
        "reports",
        "jobs",
    ],
    "jobs": ["launching", "experiments", "building", "demonstration", "serving", "commands"],
}
PACKAGES = list(LAYERS)
MODULES = [path.relative_to(ROOT) for name in PACKAGES for path in (ROOT / name).rglob("*.py")]


def is_script(module):
    """Whether a launcher runs the file by its path."""
    return '__name__ == "__main__"' in (ROOT / module).read_text()


def imports(module):
    """The full dotted name of everything that a file imports, and whether it does so relatively."""
    for node in ast.walk(ast.parse((ROOT / module).read_text())):
        if isinstance(node, ast.Import):
            yield from ((alias.name.split("."), False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = ["dbics", *module.parts[: -node.level]] if node.level else []
            start += node.module.split(".") if node.module else []
            yield from (([*start, alias.name], node.level > 0) for alias in node.names)
