"""What can be checked in the README and docs/ without running their commands."""

import re
import shlex

import pytest
import typer

from dbics.jobs.commands.cli import app
from tests import manual
from tests.settings import ROOT

COMMANDS = typer.main.get_command(app).commands

every_page = pytest.mark.parametrize(
    "page", manual.PAGES, ids=lambda page: str(page.relative_to(ROOT))
)


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.+)$", manual.prose(page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor, which may be empty, of each relative link."""
    for link in re.findall(r"\]\(([^)\s]+)\)", manual.prose(page.read_text())):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def calls(text):
    """The command and the arguments of each call of `dbics`, in a block or in a sentence."""
    code = "".join(manual.blocks(text, "sh", "console")).replace("\\\n", "")
    quoted = re.findall(r"`(dbics [^`]+)`", manual.prose(text).replace("\n", " "))
    for line in [*code.splitlines(), *quoted]:
        line = line.partition(" # ")[0]
        line = re.sub(r'.*"\$\(\S*dbics script (\w+)\)"', r"dbics \1", line)
        if call := re.search(r"(?:^|\s)dbics ([a-z][\w-]*)(.*)", line):
            yield call[1], shlex.split(call[2])


def flags_of(command):
    parameters = COMMANDS[command].params
    return {"--help", *(flag for each in parameters for flag in each.opts + each.secondary_opts)}


@every_page
def test_every_link_leads_to_its_file_and_heading(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path)


def test_the_readme_links_to_every_page():
    linked = {path for path, _ in links(manual.README)}
    assert set(manual.PAGES) - linked == {manual.README}


@every_page
def test_every_command_and_flag_that_is_shown_exists(page):
    for command, arguments in calls(page.read_text()):
        assert command in COMMANDS
        assert {word for word in arguments if word.startswith("--")} <= flags_of(command)


def test_every_command_is_in_the_reference():
    page = (ROOT / "docs/reference/commands.md").read_text()
    assert [name for name in COMMANDS if not re.search(f"(`|dbics ){name}[` ]", page)] == []


@every_page
def test_no_page_names_a_commit(page):
    hexadecimal = re.findall(r"(?<![\w.,])[0-9a-f]{7,40}\b", page.read_text())
    assert [word for word in hexadecimal if not word.isalpha()] == []
