"""Markdown: its text is translated, its marks hold, and a person's edits outlast a new source."""

import random
import re

import pytest
from markdown_it import MarkdownIt

from dbics.schemas.errors import DbicsError, InputError
from tests.fuzzing.mutation import mutated
from tests.projects import Project
from tests.writing import write

# Each is a source and its translation into capitals.
BLOCKS = [
    ("# a *title* {#id} #", "# A *TITLE* {#id} #"),
    ("a title\n===", "A TITLE\n==="),
    ("see [the notes](#a-b 'c') or\n`code`.", "SEE [THE NOTES](#a-b 'c') OR `code`."),
    ("see [ref], ![a cat](c.png)\n\n[ref]: /x", "SEE [REF][ref], ![A CAT](c.png)\n\n[ref]: /x"),
    ("[![a cat](c.png)](/y) <http://a.b>", "[![A CAT](c.png)](/y) <http://a.b>"),
    ("> 1. one\n>    two  \n>    ~~three~~", "> 1. ONE TWO  \n>    ~~THREE~~"),
    ("- [ ] do it\n- __a__\n\t- b\\\n\t  c", "- [ ] DO IT\n- __A__\n\t- B\\\n\t  C"),
    ("| a | a \\| b |\n|---|:-:|\n|  | `c` d |", "| A | A \\| B |\n|---|:-:|\n|  | `c` D |"),
    ("```py\nx = 'a'\n```", "```py\nx = 'a'\n```"),
    ('<p title="a">\nb <b>c</b>\n</p>', '<p title="A">\nB <b>C</b>\n</p>'),
    ("press <kbd>x</kbd>, <i>a</i><br>b", "PRESS <kbd>x</kbd>, <i>A</i><br>B"),
    ("1\\. a \\* b &amp; snake_case", "1\\. A \\* B &amp; SNAKE_CASE"),
    ("> [!NOTE]\n> a[^n] :smile: $x_i$", "> [!NOTE]\n> A[^n] :smile: $x_i$"),
    ("[^n]: a b\n[^m]: c d", "[^n]: A B\n[^m]: C D"),
    (":::tip\na {{ b }}\n:::", ":::tip\nA {{ b }}\n:::"),
    ("***", "***"),
]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, ".md")


def structure(text):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(text)
    return [token.type for token in tokens]


@pytest.mark.parametrize(("source", "expected"), BLOCKS)
def test_only_the_text_changes(project, source, expected):
    assert project.translate(source) == expected
    project.check_is_settled()


def test_random_documents_come_back_whole(project):
    rng = random.Random(0)
    for _ in range(30):
        start = rng.choice(["", "\ufeff", "---\ntitle: a b\n---\n", "+++\na = 'b'\n+++\n\n"])
        end = rng.choice(["", "\n", "\n\n"])
        blocks = rng.choices(BLOCKS, k=5)
        newline = rng.choice(["\n", "\r\n"])
        source, expected = (
            (start + "\n\n<!-- -->\n\n".join(side) + end).replace("\n", newline)
            for side in zip(*blocks, strict=True)
        )
        project.start_afresh()
        assert project.translate(source, str) == source
        project.start_afresh()
        assert project.translate() == expected
        project.check_is_settled()


def test_a_damaged_document_is_refused_or_comes_back_whole(project):
    rng = random.Random(0)
    for _ in range(150):
        blocks = "\n\n".join(source for source, _ in rng.choices(BLOCKS, k=3))
        source = mutated(blocks.encode(), rng)[:2000]
        project.start_afresh()
        try:
            assert project.translate(source, str).encode() == source
        except InputError:
            assert not project.out.exists()


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("la fenêtre <g1>principale</g1>", "la fenêtre *principale*"),
        ("- <g1>b</g1>", "\\- *b*"),
        ("2. <g1>b</g1>", "2\\. *b*"),
        ("[a](b) <g1>c</g1>", "\\[a\\](b) *c*"),
        ("principale <g1></g1>", "THE *MAIN* WINDOW"),
        ("a<g1> b </g1>c", "THE *MAIN* WINDOW"),
    ],
)
def test_marks_wrap_words_and_a_translation_makes_none(project, answer, expected):
    def translator(segment):
        return answer if "<g1>" in segment else segment.upper().replace("CODE", "code")

    assert project.translate("the *main* window", translator) == expected
    assert structure(expected) == structure("a")


def test_emphasis_inside_a_compound_is_written_with_asterisks(project):
    assert project.translate("_main_ window", lambda _: "<g1>Haupt</g1>fenster") == "*Haupt*fenster"


def test_a_persons_edits_outlast_a_new_source(project):
    project.translate("one\n\ntwo\n\n- three\n- four\n\nfive\n\nsix\n\nseven\n")
    project.edit("TWO", "deux\nbis")
    project.edit("- FOUR\n", "- quatre\n\nma note\n")
    project.edit("\nSIX\n", "")
    project.translate()
    text = project.translate("zero\n\none\n\nsecond\n\n- three\n- four\n\nfifth\n\nsix\n\nseven\n")
    assert text == "ZERO\n\nONE\n\ndeux\nbis\n\n- THREE\n- quatre\n\nma note\n\nFIFTH\n\nSEVEN\n"
    assert project.asked == ["zero", "fifth"]
    persons = {text: status for text, status in project.statuses().items() if text.islower()}
    assert persons == {"deux\nbis": "outdated", "- quatre": "approved", "ma note": "approved"}
    project.check_is_settled()


def test_no_history_loses_a_persons_block_or_approves_a_machines(project):
    rng = random.Random(0)
    paragraphs = [f"text {number}" for number in range(5)]
    project.translate("\n\n".join(paragraphs) + "\n")
    for step in range(60):
        blocks = project.out.read_text().strip().split("\n\n")
        for side, word in [(paragraphs, "text"), (blocks, "mine")]:
            start = rng.randrange(len(side) + 1)
            side[start : start + rng.randrange(2)] = [f"{word} {step}x"]
        write(project.out, "\n\n".join(blocks) + "\n")
        text = project.translate("\n\n".join(paragraphs) + "\n")
        assert re.findall("mine .*", text) == [block for block in blocks if "mine" in block]
        statuses = project.statuses()
        assert all(statuses[block] == "machine-made" for block in re.findall("TEXT .*", text))
        project.check_is_settled()


def test_a_translation_that_dbics_never_saw_is_not_replaced(project):
    write(project.out, "À moi.\n")
    with pytest.raises(DbicsError, match="was not written by dbics"):
        project.translate("Mine.\n")
    assert [path.name for path in project.out.parent.glob(".*")] == []


@pytest.mark.parametrize("mark", ["> ", "- "])
def test_nesting_has_a_limit(project, mark):
    assert project.translate(mark * 15 + "a") == mark * 15 + "A"
    with pytest.raises(InputError, match=r"en\.md:1: nested too deeply"):
        project.translate(mark * 5_000 + "a")


@pytest.mark.parametrize(
    ("source", "answer"), [("a | b\n|---\n|:-:|\n", "A"), ("a b\n", "```A"), ("a b\n", "___")]
)
def test_a_translation_that_would_change_the_blocks_is_not_used(project, source, answer):
    assert structure(project.translate(source, lambda _: answer)) == structure(source)
