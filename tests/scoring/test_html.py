import html
import re

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dbics.scoring import Translator
from dbics.scoring.documents.document import Document, Languages
from dbics.scoring.documents.html import translate_html, translate_page
from tests import writing
from tests.projects import of_segments


@pytest.fixture(scope="module")
def translator(small_system):
    return Translator(small_system, threads=1)


def shout(segments):
    """Translates into capitals, and keeps the neutral tags."""
    neutral = r"(</?g\d+>|<x\d+/>|<code>\d+</code>)|."
    return [re.sub(neutral, lambda m: m[1] or m[0].upper(), segment) for segment in segments]


def segments_of(document):
    calls = []
    result = translate_html([document], lambda segments: calls.append(segments) or segments)
    assert result == [document]
    assert len(calls) <= 1
    return calls[0] if calls else []


@pytest.mark.parametrize(
    ("document", "segments"),
    [
        ("<p>Go\n  <a href='x'>there <b>now</b></a>.", ["Go <g1>there <g2>now</g2></g1>."]),
        ("<li>One<li>Two<br>Three", ["One", "Two", "Three"]),
        ("<h1> <a><img src=x> Home </a> </h1>", ["Home"]),
        ("<a>Home</a> | <a>Help</a>", ["Home", "Help"]),
        ("<b>Very</b> <i>good</i>", ["<g1>Very</g1> <g2>good</g2>"]),
        ("Call <a><code>f(<i>x</i>)</code></a> now", ["Call <code>1</code> now"]),
        ("A <!-- b --> c <img src=x> d", ["A <x1/> c <x2/> d"]),
        ("1 < 2 &amp; &lt;b&gt; is &lt;g1&gt;", ["1 < 2 & <b> is <x1/>"]),
        ("<b>a <i>b</b> c</i>", ["a", "b", "c"]),
        ("<a>a<div>b</div></a>", ["a", "b"]),
        ("<![if IE]>a<![unknown]> <a href='b", ["a"]),
        ("Trans&shy;late lan\xadgu<wbr>ages", ["Translate languages"]),
        ("<u>S</u>ave the <a>pho<b>t</b>o</a>", ["<g1>Save</g1> the <g2><g3>photo</g3></g2>"]),
        ("Two <a><b>key</b></a>s, un<i>tied</i>", ["Two <g1><g2>keys</g2></g1>, <g3>untied</g3>"]),
        ("Note<sup>a</sup>, %s<b>c</b>, d<b>E</b>", ["Note<g1>a</g1>, %s<g2>c</g2>, d<g3>E</g3>"]),
        ("<i class='big material-icons-round'>home</i> Start", ["Start"]),
        ("Tap <mat-icon>menu</mat-icon> now", ["Tap <x1/> now"]),
    ],
)
def test_the_translator_gets_whole_sentences_with_neutral_tags(document, segments):
    assert segments_of(document) == segments


@pytest.mark.parametrize(
    "expected",
    [
        "<!doctype html>\r\n<HTML lang=en><title>A &amp; B</title><P CLASS=x>\r\n  C\r\n</HTML>",
        "A <code>b</code> <kbd>c</kbd> <span class='x notranslate'>d</span> E",
        "<pre>a\n  <b>b</b></pre><textarea><p>c</textarea><!-- d --><p>E",
        "<script>if (a<b) c('<p>d')</script><style>p {e: f}</style>G",
        "<div translate=no title=a><div>b</div>c<p translate=yes>D</p>e</div>F",
        "<pre>a\n  <i translate=yes>B</i> c</pre>",
        "A <span translate='no'>b <i translate='yes'>C</i> d</span> E",
        "<p translate=no>a<p>B<ul><li translate=no>c<li>D</ul>",
        """<img src=a alt='B' data-title="c" onclick="x title='d'" TITLE = "E"><input value=f>""",
        "A&nbsp;B &copy; &lt;C&gt;",
        "<input placeholder='A' aria-label='B' name=c><textarea placeholder='D'>e</textarea>",
        "<input type=reset value='A'><input type=submit name=b value='c'><optgroup label='D'>",
        "<meta name=description content='A'><meta name=robots content='b'>",
    ],
)
def test_only_the_text_changes(expected):
    document = re.sub(r"\b[A-G]\b", lambda letter: letter[0].lower(), expected)
    assert translate_html([document], shout) == [expected]


@pytest.mark.parametrize(
    ("document", "answer", "expected"),
    [
        ("<u>S</u>ave it", "<g1>Garder</g1> cela", "<u>G</u>arder cela"),
        ("the <a>key</a>s", "les <g1>clés</g1>", "les <a>clés</a>"),
        ("the Dream<b>box</b>", "le <g1>Dreambox</g1>", "le Dream<b>box</b>"),
    ],
)
def test_a_tag_inside_a_word_goes_where_it_means_the_same(document, answer, expected):
    assert translate_html([document], lambda _: [answer]) == [expected]


def test_a_page_names_the_language_that_it_is_now_in():
    page = "<html lang='{0}' xml:lang={0}><p lang=de></p><code lang=en></code><a hreflang=en>"
    document = Document.decode("a.html", page.format("en-GB").encode(), None)
    assert translate_page(document, Languages("en", "pt_BR"), of_segments(shout)) == page.format(
        "pt-BR"
    )


@pytest.mark.parametrize("layout", ["<x1/>{}", "<br> <img/> {}", "{}<x1/>", "<i></i>{} <br/>"])
def test_a_lone_tag_beside_a_sentence_does_not_change_its_translation(translator, layout):
    sentence = "The function returns a new list."
    translation = translator.translate(sentence)
    assert translator.translate(layout.format(sentence)) == layout.format(translation)


def test_a_translation_never_becomes_markup():
    def translate(segments):
        return ["""<i a='b'> & "c" <g7>"""] * len(segments)

    escaped = "&lt;i a='b'&gt; &amp; &quot;c&quot; "
    assert translate_html(["<p title=x>y"], translate) == [
        f'<p title="{escaped}">{escaped.replace("&quot;", chr(34))}'
    ]


@pytest.mark.parametrize(
    "faulty", ["aa bb cc", "aa </g1>bb<g1> cc", "<g1>aa</g1> <g1>bb</g1> cc", "aa <g1>bb cc<x2/>"]
)
def test_tags_that_a_translation_gets_wrong_are_placed_in_proportion(faulty):
    assert translate_html(["xx <b>yy</b> zz"], lambda _: [faulty]) == ["aa <b>bb</b> cc"]


@given(st.lists(st.sampled_from([*"<>&/!-= \n\"'a;[", "<b>", "</b>", "<p>", "<script>", "&lt"])))
def test_any_html_that_is_translated_as_itself_stays_as_it_was(parts):
    document = "".join(parts)
    assert translate_html([document], lambda segments: segments) == [document]


WORDS = "The the file module is not returns a new value list of function . , : ( ) { } ` % < &"
LEAVES = [
    *map(html.escape, [*WORDS.split(), "<b>", "</b>", "<g1>", "<code>", "</code>", "f(", "%s"]),
    *["<img>", "<code>the file</code>", "<br>", "\n", ". It is."],
]


def in_element(name, children, gap):
    return f"<{name}>{gap.join(children)}</{name}>"


FRAGMENTS = st.recursive(
    st.sampled_from(LEAVES),
    lambda children: st.builds(
        in_element,
        st.sampled_from(["b", "i", "span", "cite"]),
        st.lists(children, min_size=1, max_size=5),
        st.sampled_from([" ", " ", ""]),
    ),
    max_leaves=12,
)


def tree_of(fragment):
    """Each element's id, name and parent, by another parser."""
    root = lxml.html.fragment_fromstring(f"<div>{fragment}</div>")
    elements = root.iterdescendants()
    return sorted((each.get("id"), each.tag, each.getparent().get("id")) for each in elements)


def assert_well_nested(fragment):
    open_names = []
    for slash, name in re.findall(r"<(/?)(\w+)", fragment):
        if slash:
            assert open_names.pop() == name
        elif name not in ("img", "br"):
            open_names.append(name)
    assert not open_names


@given(st.lists(FRAGMENTS, min_size=2, max_size=8))
def test_tags_are_never_lost_doubled_or_crossed(translator, parts):
    document = re.sub(r"<\w+", lambda tag: f"{tag[0]} id={tag.start()}", " ".join(parts))
    result = translator.translate(document, format="html")
    assert sorted(re.findall("<[^>]*>", result)) == sorted(re.findall("<[^>]*>", document))
    assert_well_nested(result)
    assert tree_of(result) == tree_of(document)
    assert result.count(">the file</code>") == document.count(">the file</code>")


def test_sentences_that_tags_wrap_whole_come_from_the_memory(translator, memory_file):
    pairs = [line.split("\t") for line in memory_file.read_text().splitlines()]
    plain = [
        pair for pair in pairs if re.fullmatch(r"([A-Z][a-z ]{20,}\.) [^<>&]*", " ".join(pair))
    ]
    sources, targets = zip(*plain[:4], strict=True)
    layout = "<p>{} <em>{} <b>{}</b></em> {}</p>"
    assert translator.translate(layout.format(*sources), format="html") == layout.format(*targets)


def test_the_command_keeps_a_pages_encoding_and_uses_the_glossary(dbics, small_system, tmp_path):
    page = '<meta charset="iso-8859-1">\n<!-- é -->\n<p title="{0}">{1}</p>\n'
    source = page.format("widget", "<b>widget</b>").encode("latin-1")
    glossary = writing.write(tmp_path / "terms.tsv", "widget\tœuvré\n")
    arguments = ["--source", writing.write(tmp_path / "a.HTM", source), "--glossary", glossary]
    dbics("translate", "--system", small_system, *arguments, "--out", tmp_path / "out")
    expected = page.format("&#339;uvré", "<b>&#339;uvré</b>")
    assert (tmp_path / "out").read_bytes() == expected.encode("latin-1")
