"""The manual's pages, and the code that they show."""

import re

from tests.settings import ROOT

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def blocks(text, *languages):
    """The fenced code of these languages, in order."""
    return [code for language, code in FENCED.findall(text) if language in languages]


def prose(text):
    """A page without its fenced code."""
    return FENCED.sub("", text)


def guide(name):
    return (ROOT / "docs/guides" / f"{name}.md").read_text()


def opening(text):
    """What a page says before its first section."""
    return text.partition("\n## ")[0]


def section(text, heading):
    (found,) = [part for part in text.split("\n## ") if part.startswith(f"{heading}\n")]
    return found
