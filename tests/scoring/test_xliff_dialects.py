"""The files of CAT tools: which segments are filled, and what is learnt from the result."""

import pytest
from upath import UPath

from dbics.etl.formats.corpora.reader import CorpusReader
from dbics.schemas.corpus_settings import CorpusFileSettings
from tests.scoring.test_xliff_files import REVIEW_1, before_and_after, filled, version_1
from tests.writing import write

TRADOS = 'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"'
OTHER_TOOLS = 'xmlns:mq="MQXliff" xmlns:m="http://www.memsource.com/mxlf/2.0"'
MACHINE = 'conf="Draft" origin="mt" origin-system="dbics"'
STATE = f"⟦| {REVIEW_1}⟧"


def mark(identifier, content):
    return f"<mrk mtype='seg' mid='{identifier}'>{content}</mrk>"


def trados(source, target, definitions):
    return (
        f"<trans-unit id='u' {TRADOS}><source>a</source><seg-source>{source}</seg-source>"
        f"{target}{definitions}</trans-unit>"
    )


def defined(*attributes):
    segments = [f"<sdl:seg id='{number}'{each}/>" for number, each in enumerate(attributes, 1)]
    return f"<sdl:seg-defs>{''.join(segments)}</sdl:seg-defs>"


def tools_unit(attributes, target):
    return f"<trans-unit id='u' {OTHER_TOOLS} {attributes}><source>a</source>{target}</trans-unit>"


TWO = mark(1, "a") + mark(2, "b")
NEW_DEFINITION = f'⟦|<sdl:seg-defs><sdl:seg id="1" {MACHINE}/></sdl:seg-defs>⟧'
NEW_MARKS = f"⟦| {MACHINE}⟧"

# Each unit with its changes, and the pairs that are learnt from it, before them and after.
CASES = {
    "tags alone": (
        trados(
            mark(1, "a <g id='1'>b</g>"),
            f"<target{STATE}>" + mark(1, "⟦<g id='1'/>|[a <g id='1'>b</g>]⟧") + "</target>",
            defined(' ⟦origin="not-translated"|origin="mt" conf="Draft" origin-system="dbics"⟧'),
        ),
        [],
    ),
    "a copy of the source": (
        trados(
            mark(1, "a"),
            f"<target{STATE}>{mark(1, '⟦a|[a]⟧')}</target>",
            defined(f' ⟦conf="Draft" origin="source"|{MACHINE}⟧'),
        ),
        [],
    ),
    "beside a person's": (
        trados(
            TWO,
            f"<target>{mark(1, 'A')}{mark(2, '⟦|[b]⟧')}</target>",
            defined(" conf='Translated'", NEW_MARKS),
        ),
        [("a", "A")],
    ),
    "beside a person's, without definitions": (
        trados(TWO, f"<target>{mark(1, '⟦|[a]⟧')}{mark(2, 'B')}</target>", NEW_DEFINITION),
        [("b", "B")],
    ),
    "locked, and no target": (
        trados(
            TWO,
            f"⟦|<target {REVIEW_1}>{mark(1, '')}{mark(2, '[b]')}</target>⟧",
            defined(" locked='true'", NEW_MARKS),
        ),
        [],
    ),
    "locked, or confirmed as empty": (
        trados(
            TWO,
            f"<target>{mark(1, '')}{mark(2, '')}</target>",
            defined(" locked='true'", " conf='Translated'"),
        ),
        [],
    ),
    "split and locked": (
        trados(
            mark("1_x0020_a", "a"),
            f"<target>{mark('1_x0020_a', '')}</target>",
            "<sdl:seg-defs><sdl:seg id='1 a' locked='true'/></sdl:seg-defs>",
        ),
        [],
    ),
    "a tracked deletion": (
        trados(
            mark(1, "a"),
            "<target>" + mark(1, "<mrk mtype='x-sdl-deleted'>A</mrk>") + "</target>",
            defined(" conf='Draft'"),
        ),
        [],
    ),
    "codes outside the target's segment": (
        trados(
            mark(1, "<x id='1'/><g id='2'>a</g>"),
            f"<target{STATE}><x id='1'/><g id='2'>{mark(1, '⟦|[a]⟧')}</g></target>",
            NEW_DEFINITION,
        ),
        [],
    ),
    "a code outside the source's segment, and a comment": (
        trados(
            "<x id='1'/>" + mark(1, "a"),
            f"<target{STATE}>"
            + mark(1, "<x id='1'/><mrk mtype='x-sdl-comment'/>⟦|[a]⟧")
            + "</target>",
            NEW_DEFINITION,
        ),
        [],
    ),
    "beside a person's, in plain XLIFF": (
        f"<trans-unit><source>a</source><seg-source>{TWO}</seg-source><target state='translated'>"
        f"{mark(1, 'A')}<mrk mtype='seg' mid='2'"
        '⟦/>| comment="dbics:needs-review">[b]</mrk>⟧</target></trans-unit>',
        [("a", "A")],
    ),
    "in a target that is signed off": (
        f"<trans-unit><source>a</source><seg-source>{TWO}</seg-source><target state='final'>"
        f"{mark(1, 'A')}{mark(2, '')}</target></trans-unit>",
        [("a", "A")],
    ),
    "approved without a target": (
        tools_unit('approved="⟦yes|no⟧"', f"⟦|<target {REVIEW_1}>[a]</target>⟧"),
        [],
    ),
    "memoQ": (
        tools_unit('mq:status="⟦NotStarted|MachineTranslated⟧"', f"<target{STATE}>⟦|[a]⟧</target>"),
        [],
    ),
    "memoQ, locked": (tools_unit("mq:status='NotStarted' mq:locked='locked'", "<target/>"), []),
    "Phrase": (
        tools_unit('m:confirmed="0" m:trans-origin="⟦null|mt⟧"', f"<target{STATE}>⟦|[a]⟧</target>"),
        [],
    ),
    "Phrase, locked": (tools_unit("m:confirmed='0' m:locked='true'", "<target/>"), []),
}


@pytest.mark.parametrize("case", CASES)
def test_only_open_segments_are_filled_and_each_is_marked(case):
    before, after = map(version_1, before_and_after(CASES[case][0]))
    assert filled(before).decode() == after.decode()
    assert filled(after) == after


@pytest.mark.parametrize("case", CASES)
def test_the_same_pairs_are_learnt_before_and_after(case, tmp_path):
    changes, approved = CASES[case]
    other_unit = "<trans-unit><source>z</source><target>Z</target></trans-unit>"
    for unit in before_and_after(changes):
        path = UPath(write(tmp_path / "a.xlf", version_1(unit + other_unit)))
        reader = CorpusReader(
            [path], CorpusFileSettings(source_language="en", target_language="fr")
        )
        rows = [row for batch in reader.batches(9) for row in batch.to_pylist()]
        assert [(row["source"], row["target"]) for row in rows] == [*approved, ("z", "Z")]
