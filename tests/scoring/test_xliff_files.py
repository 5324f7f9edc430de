import random
import re

import pytest
from lxml import etree

from dbics.etl.formats.corpora.xml_stream import XML_ENCODING
from dbics.schemas.errors import DbicsError, InputError
from dbics.scoring.documents.document import Document, Languages
from dbics.scoring.documents.xliff import translate_xliff
from dbics.scoring.jobs import translate_job
from tests import writing
from tests.projects import of_segments

VERSION_1 = """<?xml version='1.0' encoding='{encoding}'?>\r
<xliff version = "1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><!-- é -->\r
<file source-language='en-US' target-language="fr-FR"><body>{}</body></file></xliff>"""
VERSION_2 = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en"{}>
<file id="f"><unit id="u">{}</unit></file></xliff>"""
REVIEW_1 = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
REVIEW_2 = 'state="translated" subState="dbics:needs-review"'


def version_1(body, encoding="utf-8"):
    return VERSION_1.format(body, encoding=encoding).encode(encoding)


def bracket(segments):
    return [f"[{segment}]" for segment in segments]


def filled(content, translate=bracket):
    document = Document.decode("a.xlf", content, XML_ENCODING)
    result = document.encode(
        translate_xliff(document, Languages("en", "fr"), of_segments(translate))
    )
    etree.fromstring(result)
    return result


def before_and_after(changes):
    """Two texts from one in which ⟦old|new⟧ marks each change."""
    return [re.sub(r"⟦([^|]*)\|([^⟧]*)⟧", side, changes) for side in (r"\1", r"\2")]


@pytest.mark.parametrize(
    "changes",
    [
        f"\n  <source>é</source>⟦|\n  <target {REVIEW_1}>[é]</target>⟧\n  <note>b</note>",
        f"<source>a</source><target ⟦state='new'/>|{REVIEW_1}>[a]</target>⟧",
        f"<source><![CDATA[<b>&]]></source><target⟦> | {REVIEW_1}>[&lt;b&gt;&amp;]⟧</target>",
        f"<source>a\n  b</source>⟦|<target {REVIEW_1}>[a b]</target>⟧"
        "<alt-trans><target/></alt-trans>",
        f"<source><x id='1'/></source>⟦|<target {REVIEW_1}><x id='1'/></target>⟧",
        "<source>a</source><target state='new'>&#98;</target>",
        "<source/>",
        "<source>a b</source><seg-source><mrk mtype='seg' mid='1'>a</mrk> <mrk mtype='seg' mid='2'>"
        f"b</mrk></seg-source>⟦|<target {REVIEW_1}><mrk mtype='seg' mid='1'>[a]</mrk> "
        "<mrk mtype='seg' mid='2'>[b]</mrk></target>⟧",
        "<source>a b</source><seg-source><mrk mtype='seg' mid='1'>a</mrk> <mrk mtype='seg' mid='2'>"
        "b</mrk></seg-source><target><mrk mtype='seg' mid='1'>A</mrk> "
        """<mrk mtype='seg' mid='2'⟦/>| comment="dbics:needs-review">[b]</mrk>⟧</target>""",
        f"<source>a</source><target ⟦state='needs-translation'>a|{REVIEW_1}>[a]⟧</target>",
        "<source>the <x id='1'/></source><target state='translated'><x id='1'/></target>",
        "<source>OK</source><target>OK</target>",
        "<source>a</source><target state='signed-off'/>",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "iso-8859-1", "utf-16"])
def test_version_1_changes_only_in_its_missing_targets(changes, encoding):
    units = [f"<trans-unit id='1'>{each}</trans-unit>" for each in before_and_after(changes)]
    before, after = (version_1(unit, encoding) for unit in units)
    assert filled(before) == after
    assert filled(after) == after


def test_version_2_changes_only_in_its_missing_targets_and_gains_its_language():
    before, after = before_and_after(
        f"<segment⟦| {REVIEW_2}⟧><source xml:space='preserve'>a\n  b</source>"
        '⟦|<target xml:space="preserve">[a\n  b]</target>⟧</segment>'
        "<ignorable><source> </source></ignorable>"
        f"<segment ⟦state='initial'|{REVIEW_2}⟧><source>c</source><target>⟦|[c]⟧</target></segment>"
        f"<segment ⟦state='initial'|{REVIEW_2}⟧><source>e</source>"
        "<target>⟦e|[e]⟧</target></segment>"
        "<segment state='final'><source>d</source><target>D</target></segment>"
    )
    result = filled(VERSION_2.format("", before).encode())
    assert result.decode() == VERSION_2.format(' trgLang="fr"', after)


@pytest.mark.parametrize(
    ("content", "segments"),
    [
        ("a <g id='1'>b <x id='2'/></g>", ["a <g1>b <x2/></g1>"]),
        (
            "<bpt id='1'>&lt;b></bpt>a<ept id='1'>&lt;/b></ept> <ph id='2'>b</ph>",
            ["<g1>a</g1> <x2/>"],
        ),
        ("a <sc id='1'/>b<ec startRef='1'/> <pc id='2'>c</pc>", ["a <g1>b</g1> <g2>c</g2>"]),
        ("a <x id='START_LINK_1'/>b<x id='CLOSE_LINK'/>", ["a <g1>b</g1>"]),
        ("a <mrk mtype='protected'>b</mrk>", ["a <code>1</code>"]),
        ("a <sm id='1' translate='no'/>b<em startRef='1'/>", ["a <code>1</code>"]),
        ("<bx id='1'/>a<bx id='2'/>b<ex id='1'/>c<ex id='2'/>", ["a", "b", "c"]),
    ],
)
def test_inline_elements_go_as_neutral_tags_and_come_back(content, segments):
    calls = []
    source = version_1(f"<trans-unit><source>{content}</source></trans-unit>")
    result = filled(source, lambda given: calls.append(given) or bracket(given))
    assert calls == [segments]
    assert f">{content}</target>" in re.sub(r"[][]", "", result.decode())


@pytest.mark.parametrize(
    ("hints", "expected"),
    [
        (["", ""], "<ph id='2'/> de <ph id='1'/>"),
        (
            [" canReorder='firstNo'", " canReorder='no'"],
            "<ph id='1' canReorder='firstNo'/>[ has ]<ph id='2' canReorder='no'/>",
        ),
    ],
)
def test_codes_that_cannot_be_reordered_keep_their_order(hints, expected):
    def swap(segments):
        return ["<x2/> de <x1/>" if "<" in each else f"[{each}]" for each in segments]

    source = "<segment><source><ph id='1'{}/> has <ph id='2'{}/></source></segment>".format(*hints)
    assert (
        f"<target>{expected}</target>"
        in filled(VERSION_2.format("", source).encode(), swap).decode()
    )


def test_translate_no_is_inherited_and_can_be_overruled():
    before, after = before_and_after(
        "<group translate='no'><trans-unit><source>a</source></trans-unit>"
        f"<trans-unit translate='yes'><source>b</source>⟦|<target {REVIEW_1}>[b]</target>⟧"
        "</trans-unit></group>"
    )
    assert filled(version_1(before)) == version_1(after)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (version_1("").replace(b"fr-FR", b"de"), ":3: wrong language: .* is de, .* is fr"),
        (VERSION_2.format(" trgLang='ja'", "").encode(), ":1: wrong language: .* is ja"),
        (version_1("\n<trans-unit>"), ":4: malformed XML: mismatched tag"),
        (version_1("&nbsp;"), ":3: malformed XML: undefined entity"),
        (b"<!DOCTYPE xliff [\n<!ENTITY a 'b'>]><xliff>&a;</xliff>", ":2: XML entities"),
        (b"<!DOCTYPE xliff SYSTEM 'absent.dtd'>\n<xliff>&a;</xliff>", ":2: XML entities"),
        (version_1("<group>" * 200), ":3: XML too deep"),
        (b"<tmx/>", ":1: not XLIFF: it starts with <tmx>"),
        (b"", ":1: malformed XML"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(content, message):
    with pytest.raises(InputError, match=f"a.xlf{message}"):
        filled(content)


def test_the_job_uses_the_glossary_and_writes_nothing_for_a_refused_file(small_system, tmp_path):
    unit = "<trans-unit><source>the <g id='1'>widget</g> is not valid</source></trans-unit>"
    source = writing.write(tmp_path / "a.xlf", version_1(unit))
    glossary = writing.write(tmp_path / "terms.tsv", "widget\tbidule\n")
    out = tmp_path / "out.xlf"
    translate_job.translate(system=small_system, source=source, glossary=glossary, out=out)
    assert etree.parse(out).findtext(".//{*}target/{*}g") == "bidule"

    written = out.read_bytes()
    with pytest.raises(InputError, match="xlf:1: malformed PO"):
        translate_job.translate(
            system=small_system, source=source, format="po", out=tmp_path / "out"
        )
    with pytest.raises(DbicsError, match="--json are for --format text, not xliff"):
        translate_job.translate(system=small_system, source=source, json=True, out=out)
    assert out.read_bytes() == written and not (tmp_path / "out").exists()


def random_content(rng, depth=0):
    parts = rng.choices(["a b", " é😀 ", "&amp;", "&lt;c", '<x id="1"/>', "<ph>%s</ph>"], k=3)
    if depth < 3 and rng.random() < 0.6:
        parts.insert(1, f'<g id="{depth}">{random_content(rng, depth + 1)}</g>')
    return "".join(parts)


def test_random_content_comes_back_whole_and_nothing_else_changes():
    rng = random.Random(0)
    for _ in range(100):
        content = random_content(rng) + "z"
        unit = f"<trans-unit id = '1'><!-- é --><source>{content}</source>{{}}</trans-unit>"
        document = f"<xliff><file><body>{unit}</body></file></xliff>"
        result = filled(document.format("").encode(), lambda segments: segments)
        assert result.decode() == document.format(f"<target {REVIEW_1}>{content}</target>")
