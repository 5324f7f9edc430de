"""The Unicode segmenter: words, protected spans, sentences and layout."""

import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dbics.etl.writing.segmentation.layout import split_layout
from dbics.etl.writing.segmentation.letter_case import capitalise, fold, upper_case
from dbics.etl.writing.segmentation.pairs import match_spans
from dbics.etl.writing.segmentation.protected import (
    ADDRESS,
    CLASSES,
    CODE,
    ESCAPE,
    NUMBER,
    PLACEHOLDER,
    TAG,
    find_protected,
)
from dbics.etl.writing.segmentation.segmenter import Segmenter
from dbics.etl.writing.segmentation.sentences import split_pair, split_sentences
from tests.processes import succeed

FRAGMENTS = [
    *" \t\n\r\xa0\u2028\u200d\0.!?。'’-%{}<>/\\_&`😀",
    *["word", "It", "U.S.", ". The", "%s", "<b>", "</b>", "a.b", "http://x", "น้ำ", "他来了", "İ"],
    *sorted(CLASSES),
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5), max_size=25).map("".join)
languages = st.sampled_from(["en", "fr", "tr", "zh-CN", "ja", "th", "pt_BR", "sr@latin"])


def spans(line):
    return [(line[start:end], kind) for start, end, kind in find_protected(line)]


@settings(max_examples=400)
@given(texts, languages)
def test_any_line_joins_to_itself(line, language):
    segmented = Segmenter(language).split(line)
    assert segmented.join() == line
    assert all(token.text and token.word and not token.space.strip() for token in segmented.tokens)
    protected = [(token.text, token.word) for token in segmented.tokens if token.is_protected]
    assert protected == [span for span in spans(line) if span[0] != "&&"]  # which models see as &


@given(texts, st.lists(texts, max_size=5))
def test_it_does_whatever_words_a_parser_found(line, words):
    assert Segmenter("zh").split(line, [*line[:4], *words]).join() == line


@settings(max_examples=400)
@given(texts, languages)
def test_any_paragraph_is_its_sentences(paragraph, language):
    sentences = split_sentences(paragraph, language)
    assert "".join(sentences) == paragraph
    assert all(sentences) or not paragraph


@settings(max_examples=400)
@given(texts)
def test_any_text_is_its_paragraphs_and_the_space_between(text):
    parts = split_layout(text)
    assert "".join(parts) == text
    assert all(space.isspace() for space in parts[1::2])
    assert all(part == part.strip() and not set(part) & set("\t\n\r") for part in parts[::2])


@pytest.mark.parametrize(
    ("language", "line", "tokens"),
    [
        ("en", "It’s the farmer’s gate.", "It ’s the farmer ’s gate ."),
        ("en", "The U.S. grew at 5 p.m. today.", "The U.S. grew at 5 p.m. today ."),
        ("en", "a well-known (small) file(s)", "a well-known ( small ) file ( s )"),
        ("en", "Is it room No. 4? No.", "Is it room No. 4 ? No ."),
        ("en", "%1more%2 %1%2 %sthis%s %dpx :field", "%1 more %2 %1 %2 %s this %s %d px :field"),
        ("en", "Open... or not.. 😀!", "Open ... or not . . 😀 !"),
        ("fr", "L’eau qu'il boit\xa0: oui", "L’ eau qu' il boit : oui"),
        ("th", "น้ำไม่ร้อน", "น้ำ ไม่ ร้อน"),
        ("fa", "می\u200cخواهم", "می\u200cخواهم"),
        ("si", "ශ්\u200dරී", "ශ්\u200dරී"),
        ("zh", "医生买了汽车。", "医生 买 了 汽车 。"),
        ("ja", "ファイル%sを開く", "ファイル %s を 開く"),
    ],
)
def test_words(language, line, tokens):
    assert [token.text for token in Segmenter(language).split(line).tokens] == tokens.split(" ")


def test_a_soft_hyphen_is_no_part_of_a_word():
    tokens = Segmenter("en").split("Hy\xadphen \xad").tokens
    assert [token.word for token in tokens] == ["hyphen", "\xad"]


def test_case_follows_the_language():
    assert [fold(word, "tr") for word in ("İzmir", "Işık")] == ["izmir", "ışık"]
    assert [fold(word, "en") for word in ("İzmir", "It", "Cafe\u0301")] == ["izmir", "it", "café"]
    assert [capitalise("iyi", language) for language in ("tr", "en")] == ["İyi", "Iyi"]
    assert upper_case("ılık iyi", "tr-TR") == "ILIK İYİ"


PROTECTED = {
    PLACEHOLDER: [
        *["%s", "%d", "%5.2f", "%-10s", "%lu", "%1$s", "%(userName)s", "%(count)d", "%%", "%@"],
        *["%1", "%PATH%", "{}", "{0}", "{name}", "{name!r:>{width}}", "{{ user.name }}"],
        *["{% url 'home' %}", "${HOME}", "$HOME", "$(CC)", "%{count}", "#{name}", "$1"],
        *["%APPNAME", "%NEW_NAME", "%max%", "#table#", "$path$", "%#@items@", "%2%"],
        *["[X7X]", "%title", "%<PRIu64>"],
    ],
    ADDRESS: [
        *["https://docs.python.org/3/", "https://en.wikipedia.org/wiki/Tree_(graph)"],
        *["http://a.example/?x=1&y=2#top", "www.example.org", "first.last+tag@example.co.uk"],
        *["/usr/local/bin", "~/.config/app", "../up", "docs/index.rst", r"C:\Users\name\new.txt"],
        "red-fox.example/docs?page=2",
    ],
    CODE: [
        *["red-fox.example", "#general", ":thumbs_up:"],
        *["MyClass.__init__", "os.path.join()", "print(x, y)", "snake_case", "camelCase"],
        *["HTTPServer", "std::vector", "--dry-run", "--level=3", "-v", "debug=True", ".gitignore"],
        "$t(app.name)",
        *["@property", "setup.py", "`a b`", "``None``", ":func:`len`", "<code>x = 1</code>"],
    ],
    TAG: ["<b>", "</b>", "<br/>", '<a href="x y" class=z>', "<!-- a note -->"],
    ESCAPE: [r"\n", r"\t", r"\x41", "&amp;", "&#160;", "&&", "__"],
    NUMBER: ["3.11.2", "1,000", "2024"],
}


@pytest.mark.parametrize("kind", PROTECTED)
@pytest.mark.parametrize("frame", ["{}", "Use {} here.", "See {}.", "(or {})", "用{}吧。"])
def test_protected_spans(kind, frame):
    found = {span: spans(frame.format(span)) for span in PROTECTED[kind]}
    assert found == {span: [(span, kind)] for span in PROTECTED[kind]}


@pytest.mark.parametrize(
    "line",
    [
        "It is 50% sure, or 50%off, or 20 % less.",
        "The U.S., e.g. a Ph.D. at 5 p.m., i.e. now.",
        "One file(s) and/or the URLs, input/output, he/she.",
        "a < b and c > d, R&D, Q & A; it costs $50.",
        "A well-known e-mail - and a dash -- too.",
        "Wait... Really? Yes: 12 of them.",
        "Half: 50% of a: b in C# or F#, 10% done, item # 3, the %-formatting.",
        "Die Datei(en) wird z.B. geöffnet.",
    ],
)
def test_prose_is_not_protected(line):
    assert spans(line) == []


def test_a_price_is_a_number_and_no_placeholder():
    assert spans("It costs $50, or $5.50.") == [("5.50", NUMBER)]


def test_no_line_makes_a_pattern_backtrack_without_end():
    """A pattern that does needs minutes for such a line, and the program is stopped."""
    program = r"""
from dbics.etl.writing.segmentation.layout import split_layout
from dbics.etl.writing.segmentation.segmenter import Segmenter
from dbics.etl.writing.segmentation.sentences import split_sentences
units = "a a. a/ a_ a- a@ aA a( a= /a 1, 1 . ! % %( { {{} < <a <code> <!-- ` :a & \\a www.".split()
for unit in [*units, " ", "a-a.", "#a", "%sa", "<a b=c ", "A. ", "<b>", "。", "好"]:
    line = "x" + unit * (100_000 if unit in (".", " ") else 5_000) + "é"
    assert Segmenter("en").split(line).join() == line
    assert "".join(split_sentences(line, "en")) == "".join(split_layout(line)) == line
print("done")
"""
    assert succeed(sys.executable, "-c", program, timeout=120) == "done\n"


@pytest.mark.parametrize(
    ("language", "paragraph"),
    [
        ("en", "One sentence. |Or several!  |Really?"),
        ("en", "“Close the gate!” he said. |“It is late.”"),
        ("en", "Mr. Smith met J. Doe in the U.S. Army at 5 p.m. today."),
        ("en", "1. Open it. |Run `a. B` now. |Then <b>stop. Go.</b> Done."),
        ("en", "😀😀 It works. |So 😀 does this. |Yes."),
        ("en", "Take bus No. 12 or no. %d. |It is late. |3 left on Sept. 11 too."),
        ("en", "Done. |%(total)d rows changed. |{user} was told."),
        ("en", "Write to Mrs. {name} now."),
        ("de", "Das ist z.B. Text. |Noch einer."),
        ("zh", "他来了。|“好！”|我走了。"),
    ],
)
def test_sentences(language, paragraph):
    assert split_sentences(paragraph.replace("|", ""), language) == paragraph.split("|")


def test_a_pair_is_cut_only_where_its_sentences_match_up():
    source = "It is late. Close the gate."
    assert split_pair(source, "Il est tard. Ferme la porte.", "en", "fr") == [
        ("It is late.", "Il est tard."),
        ("Close the gate.", "Ferme la porte."),
    ]
    for target in ("Il est tard, ferme la porte.", "Ah. Il est tard, alors ferme donc la porte."):
        assert split_pair(source, target, "en", "fr") == [(source, target)]


def test_training_protects_only_spans_that_both_sides_have():
    segmenter = Segmenter("en")
    source = segmenter.split("<b>%d of %s</b> is 1.5").tokens
    target = segmenter.split("<b>%s a %d</b> 1,5").tokens
    pair = match_spans(source, target, segmenter, segmenter)
    assert [token.word for token in pair.source] == [PLACEHOLDER, "of", PLACEHOLDER, "is", "1.5"]
    assert [token.word for token in pair.target] == [PLACEHOLDER, "a", PLACEHOLDER, "1,5"]
    assert pair.span_links == [(0, 2), (2, 0)]
