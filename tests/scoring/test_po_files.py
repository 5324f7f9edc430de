import re
import subprocess

import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dbics.etl.formats.po_entries import PO_ENCODING
from dbics.schemas.errors import InputError
from dbics.scoring import Translator
from dbics.scoring.documents.document import Document, Languages
from dbics.scoring.documents.po import translate_po
from tests import settings, writing
from tests.projects import of_segments

TEMPLATE_HEADER = r"""msgid ""
msgstr ""
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

"""


@pytest.fixture(scope="module")
def check_formats():
    """Runs msgfmt on a catalogue without its fuzzy marks."""
    command = [settings.program("msgfmt"), "--check", "--output-file=/dev/null", "-"]

    def check(catalogue):
        reviewed = re.sub("(?m)^#, fuzzy,?", "#,", catalogue)
        done = subprocess.run(command, input=reviewed.encode(), capture_output=True)
        assert done.returncode == 0, (done.stderr, catalogue)

    return check


@pytest.fixture(scope="module")
def translator(small_system):
    return Translator(small_system, threads=1)


def bracket(segments):
    return [re.sub(r"(?s)\S(.*\S)?", r"«\g<0>»", segment) for segment in segments]


def filled(catalogue, translate=bracket, language="fr"):
    content = catalogue if isinstance(catalogue, bytes) else catalogue.encode()
    document = Document.decode("a.po", content, PO_ENCODING)
    result = document.encode(
        translate_po(document, Languages("en", language), of_segments(translate))
    )
    return result if isinstance(catalogue, bytes) else result.decode()


def entry(flag, message, plural=None):
    forms = {"msgid_plural": plural, "msgstr_plural": {0: "", 1: ""}} if plural else {}
    return f"{polib.POEntry(msgid=message, flags=[flag], **forms)}\n"


# Lines after - are only in the source, and lines after + only in the result.
CHANGES = r"""# A comment
msgid ""
msgstr "Language: fr_CA\nPlural-Forms: nplurals=2; plural=n>1;\n"

msgid   "done"
msgstr "fa"  "it"


+# Machine-translated by dbics
#: a.c:1
+#, fuzzy
#| msgid "old"
msgctxt "menu"
msgid "\n  a \"b\"\t"
"\303\251\n"
-msgstr ""
+msgstr ""
+"\n"
+"  «a \"b\"\té»\n"

#, c-format
#~ msgid "obsolete"
#~ msgstr ""

+# Machine-translated by dbics
+#, fuzzy
msgid "one"
msgid_plural "many"
msgstr[0] "un"
-msgstr[1] ""
+msgstr[1] "«many»"
-#, c-format
+# Machine-translated by dbics
+#, fuzzy, c-format
msgid "%d"
-msgstr ""
+msgstr "«%d»"
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["", "\n", "\n# The end\n\n"])
def test_only_the_empty_entries_change(newline, encoding, ending):
    def saved(dropped):
        text = re.sub(rf"(?m)^[{dropped}].*\n|^[-+]", "", CHANGES).removesuffix("\n") + ending
        return text.replace("\n", newline).encode(encoding)

    assert filled(saved("+")) == saved("-")
    assert filled(saved("-")) == saved("-")


@pytest.mark.parametrize(
    ("language", "flag", "singular", "plural", "forms"),
    [
        ("de", "c-format", "a file", "%d files", "SP"),
        ("ja", "c-format", "a file", "%d files", "P"),
        ("ru", "c-format", "%d file", "%d files", "SPP"),
        ("ru", "c-format", "a file", "%d files", "CPP"),
        ("ar", "python-format", "a file", "%(n)d files", "PSPPPP"),
        ("de", "python-format", "a file", "%d files", "CP"),
        ("de", "c-format", "a file in %s", "%d files in %s", "CP"),
        ("pt-BR", "python-brace-format", "a file", "{n} files", "SPP"),
        ("xx", "c-format", "a file", "%d files", "SP"),
    ],
)
@pytest.mark.parametrize("header", [TEMPLATE_HEADER, ""])
def test_a_template_gets_its_languages_plural_forms(
    check_formats, header, language, flag, singular, plural, forms
):
    result = filled(header + entry(flag, singular, plural), language=language)
    catalogue = polib.pofile(result)
    messages = {"S": singular, "C": singular.replace("a ", "%d "), "P": plural}
    expected = bracket([messages[form] for form in forms])
    assert list(catalogue[0].msgstr_plural.values()) == expected
    assert catalogue.metadata["Content-Type"].endswith("UTF-8")
    check_formats(result)


@pytest.mark.parametrize("charset", ["CHARSET", "UTF-8"])
def test_a_blank_language_is_filled_in(charset):
    template = TEMPLATE_HEADER.replace("CHARSET", charset) + entry("c-format", "a")
    assert polib.pofile(filled(template, language="pt-BR")).metadata["Language"] == "pt_BR"


@pytest.mark.parametrize(
    ("flag", "message", "answers", "expected"),
    [
        ("c-format", "%s has %d", ["%d de %s", "<x2/> de <x1/>"], "%s de %d"),
        ("c-format", "all of %s", ["100 % de %s", "100 % de <x1/>"], "100 %% de %s"),
        ("python-format", "%(a)s, %(b)s x", ["%(b)s y %(a)s"], "%(b)s y %(a)s"),
        ("python-brace-format", "see {name}", ["voir {nom}", "{voir} <x1/>"], "{{voir}} {name}"),
    ],
)
def test_a_translation_with_wrong_directives_is_made_again(flag, message, answers, expected):
    answers = iter(answers)
    result = filled(entry(flag, message), lambda _: [next(answers)])
    assert polib.pofile(result)[0].msgstr == expected


WORDS = ["the", "file", "is", "not", "a", "value", "of", ".", ":", "\n", "'", "(", ")", "50"]
DIRECTIVES = {
    "c-format": ["%s", "%d", "%%", "% d", "%-10.3f", "%.*s", "%lu", "%<PRIu64>", "%m", "{", "%zu"],
    "python-format": ["%(name)s", "%(n)5d", "%(a b)r", "%%"],
    "python-brace-format": ["{name}", "{0}", "{a.b}", "{n:>4}", "{{", "}}", "%"],
}


@st.composite
def format_entries(draw):
    flag = draw(st.sampled_from(list(DIRECTIVES)))
    parts = st.sampled_from([*WORDS, *DIRECTIVES[flag]])
    gaps = st.sampled_from([" ", " ", ""])
    pieces = draw(st.lists(st.tuples(parts, gaps), min_size=1, max_size=10))
    return flag, "".join(part + gap for part, gap in pieces)


@given(st.lists(format_entries(), min_size=1, max_size=4, unique_by=lambda each: each[1]))
def test_translated_formats_pass_msgfmt(translator, check_formats, entries):
    template = TEMPLATE_HEADER + entry("c-format", "%d item", "%d items")
    result = filled(template + "".join(entry(*each) for each in entries), translator.translate)
    check_formats(result)
    assert all(each.fuzzy and each.msgstr for each in polib.pofile(result)[1:])


def test_an_older_charset_stays_and_what_it_cannot_hold_is_left_empty(caplog):
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=ISO-8859-1\\n"\n'
    source = header + 'msgid "é"\nmsgstr ""\nmsgid "b"\nmsgstr ""\n'
    expected = f"{header}# Machine-translated by dbics\n#, fuzzy\n"
    expected += 'msgid "é"\nmsgstr "l\'oeuvré"\nmsgid "b"\nmsgstr ""\n'
    result = filled(source.encode("latin-1"), lambda _: ["l’œuvré", "→"])
    assert result == expected.encode("latin-1")
    assert "a.po:5: left empty: ISO-8859-1 has no '→'" in caplog.text


@pytest.mark.parametrize(
    ("catalogue", "message"),
    [
        (b'msgid ""\nmsgstr ""\n"Language: de\\n"', ":3: wrong language: .* is de, .* is fr"),
        (b'msgid "a"\rmsgstr ""\r', ":1: lines end in CR alone"),
        (b'msgid "a\nmsgstr ""', ":1: malformed PO: a string must end"),
        (b'msgid "a"\nmsgid "b"\nmsgstr ""', ":2: malformed PO: msgid stands where msgid_plural"),
        (b'msgid "a"\nmsgstr ""\nmsgstr ""', ":3: malformed PO: msgstr stands where msgid should"),
        (b'#\nmsgid "a"\n', ":2: malformed PO: the last entry has no msgstr"),
        (b'msgid "\\q"\nmsgstr ""', ":1: malformed PO: .q is no escape"),
        (b"<html>", ":1: malformed PO: this line is no keyword"),
        (b'#\nmsgid "\xe9"\nmsgstr ""', ":2: wrong encoding: the byte 0xe9 cannot be decoded"),
        (b'msgid ""\nmsgstr "Content-Type: a; charset=b"', ":2: unknown encoding: b"),
        (
            b'msgid ""\nmsgstr "Plural-Forms: 2"\nmsgid "a"\nmsgid_plural "b"\nmsgstr[0] ""',
            ":2: bad Plural-Forms",
        ),
    ],
)
def test_a_faulty_catalogue_is_refused_with_its_line(catalogue, message):
    with pytest.raises(InputError, match=f"a.po{message}"):
        filled(catalogue)


def test_the_command_fills_standard_input_with_the_glossary(dbics, small_system, tmp_path):
    glossary = writing.write(tmp_path / "terms.tsv", "widget\tbidule\n")
    arguments = ["--system", small_system, "--format", "po", "--glossary", glossary]
    done = dbics("translate", *arguments, input=entry("c-format", "the widget %s is not valid\n"))
    assert re.fullmatch(r".*bidule.*\n", polib.pofile(done.stdout)[0].msgstr)
