"""A bilingual output that exists is merged into."""

import re
import subprocess

import pytest
from upath import UPath

from dbics.schemas.errors import DbicsError, InputError
from dbics.scoring.documents.catalogue import translate_document
from dbics.scoring.documents.document import Languages
from dbics.scoring.jobs.translate_documents import DocumentTask, translate_documents
from tests import settings
from tests.projects import of_segments
from tests.writing import write

REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'


def bracket(segments):
    return [f"[{segment}]" for segment in segments]


@pytest.fixture
def merged(tmp_path):
    def merge(format, source, existing):
        source = UPath(write(tmp_path / "source", source))
        out = UPath(write(tmp_path / "out", existing))
        return translate_document(source, format, Languages("en", "fr"), of_segments(bracket), out)

    return merge


def po_header(language="fr", charset="UTF-8"):
    fields = f"Language: {language}\\nContent-Type: text/plain; charset={charset}\\n"
    return f'msgid ""\nmsgstr "{fields}Plural-Forms: nplurals=2; plural=n>1;\\n"\n'


TEMPLATE = """
msgid "First"
msgstr ""

#: moved.c:9
msgid "Gate"
msgstr ""

#: new.c:1
msgctxt "airport"
msgid "Gate"
msgstr ""

msgid "Back"
msgstr ""

msgid "Lock"
msgstr "Serrure"

msgid "Key"
msgid_plural "Keys"
msgstr[0] ""
msgstr[1] ""

msgid "Doubt"
msgstr "Autre"

msgid "Last"
msgstr ""

#~ msgid "Dropped"
#~ msgstr "Abandonné"
"""
# Lines after - are only in the output that exists, and lines after + only in the result.
CATALOGUE = """+
+# Machine-translated by dbics
+#, fuzzy
+msgid "First"
+msgstr "[First]"

# Asked the client
#: gate.c:1
#, no-wrap
msgid   "Gate"
msgstr "Por"  "tail"
+
+# Machine-translated by dbics
+#: new.c:1
+#, fuzzy
+msgctxt "airport"
+msgid "Gate"
+msgstr "[Gate]"

msgid "Only here"
msgstr "Seulement ici"

#, fuzzy
-#~| msgid "Return"
-#~ msgid "Back"
-#~ msgstr "Retour"
+#| msgid "Return"
+msgid "Back"
+msgstr "Retour"

# To do
msgid "Lock"
-msgstr ""
+msgstr "Serrure"

+# Machine-translated by dbics
+#, fuzzy
msgid "Key"
-msgstr ""
+msgid_plural "Keys"
+msgstr[0] "[Key]"
+msgstr[1] "[Keys]"

#, fuzzy
msgid "Doubt"
msgstr "Doute"
+
+# Machine-translated by dbics
+#, fuzzy
+msgid "Last"
+msgstr "[Last]"
"""


@pytest.mark.parametrize(
    ("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")]
)
def test_a_catalogue_keeps_all_it_has_and_gains_what_it_lacks(merged, newline, encoding):
    def saved(dropped):
        text = po_header() + re.sub(rf"(?m)^[{dropped}].*\n|^[-+]", "", CATALOGUE)
        return text.replace("\n", newline).encode(encoding)

    template = po_header(language="", charset="CHARSET") + TEMPLATE
    assert merged("po", template, saved("+")) == saved("-")
    assert merged("po", template, saved("-")) == saved("-")


@pytest.mark.parametrize(
    "existing",
    ["", 'msgid "Gate"\nmsgstr "Portail"', po_header(charset="ASCII"), po_header().rstrip()],
)
def test_a_merged_catalogue_passes_msgfmt(merged, existing):
    result = merged("po", po_header() + TEMPLATE + '\nmsgid "Café"\nmsgstr "Café"\n', existing)
    assert b'msgstr "[Last]"' in result
    command = [settings.program("msgfmt"), "--output-file=/dev/null", "-"]
    subprocess.run(command, input=result, check=True)


@pytest.mark.parametrize(
    ("existing", "message"),
    [
        (po_header("de"), ":2: wrong language"),
        (po_header(charset="ISO-8859-1"), ":1: cannot merge: its encoding, ISO-8859-1, lacks .*→"),
        ('\nmsgid "Key"\nmsgstr "Clé"\n', ":2: cannot merge: this entry has another plural"),
        ('domain "a"\nmsgid "b"\nmsgstr "c"\n', ":1: cannot merge: it has a domain line"),
        ("My notes\n", ":1: malformed PO"),
    ],
)
def test_a_catalogue_that_cannot_be_merged_into_is_refused(merged, existing, message):
    with pytest.raises(InputError, match=f"out{message}.*left as it was"):
        merged("po", TEMPLATE + '\nmsgid "→"\nmsgstr ""\n', existing)


def test_an_output_that_is_saved_during_the_translation_is_not_replaced(tmp_path):
    def translate(segments):
        write(tmp_path / "out", po_header() + '\nmsgid "Gate"\nmsgstr "Portail"\n')
        return segments

    source = UPath(write(tmp_path / "source", TEMPLATE))
    task = DocumentTask(source, UPath(write(tmp_path / "out", po_header())), "po")
    with pytest.raises(DbicsError, match="out was changed during the translation"):
        translate_documents([task], Languages("en", "fr"), of_segments(translate))
    assert "Portail" in task.out.read_text()


def test_an_entry_that_msgmerge_made_fuzzy_is_counted_as_left(merged, caplog):
    existing = po_header() + '\n#, fuzzy\n#| msgid "Old gate"\nmsgid "Gate"\nmsgstr "Porche"\n'
    assert merged("po", 'msgid "Gate"\nmsgstr ""\n', existing).decode() == existing
    assert "out: fuzzy entries left for review: 1, the first at line 6" in caplog.text


def xliff(*units, header="", language="fr"):
    file = f"<file original='a' source-language='en' target-language='{language}'>{header}"
    return f"<xliff version='1.2'>{file}<body>{''.join(units)}</body></file></xliff>"


def unit(identifier, source, rest=""):
    return f"\n <trans-unit id='{identifier}'><source>{source}</source>{rest}</trans-unit>"


def machine_unit(identifier, source):
    return unit(identifier, source, f"<target {REVIEW}>[{source}]</target>")


def test_xliff_keeps_all_it_has_and_gains_what_it_lacks(merged):
    reviewed = unit(2, "it&apos;s", "<target state='final'>c'est</target><note>Asked</note>")
    only_here = unit(9, "old", "<target>vieux</target>")
    in_source = unit(6, "f", "<target>F</target>")
    source = xliff(
        unit(1, "a"),
        unit(2, "it's"),
        unit(4, "d"),
        unit(3, "c"),
        f"<group id='g'>{unit(5, 'changed')}{in_source}</group>",
        f"<group id='h'>{unit(7, 'g')}</group>",
    )
    existing = xliff(
        reviewed, only_here, f"<group id='g'>{unit(5, 'e', '<target/>')}{unit(6, 'f')}</group>"
    )
    expected = xliff(
        machine_unit(1, "a"),
        reviewed,
        machine_unit(4, "d"),
        machine_unit(3, "c"),
        only_here,
        f"<group id='g'>{machine_unit(5, 'changed')}{in_source}</group>",
        f"<group id='h'>{machine_unit(7, 'g')}</group>",
    )
    assert merged("xliff", source, existing).decode() == expected
    assert merged("xliff", source, expected).decode() == expected


def test_xliff_2_is_merged_into_though_a_tool_has_segmented_it_anew(merged):
    layout = "<xliff version='2.0' srcLang='en' trgLang='fr'><file id='f'>{}</file>{}</xliff>"
    whole = "<unit id='1'><segment><source>A. B.</source></segment></unit>"
    reviewed = (
        "<unit id='1'><segment state='final'><source>A.</source><target>Un.</target></segment>"
        "<ignorable><source> </source></ignorable>"
        "<segment state='final'><source>B.</source><target>Deux.</target></segment></unit>"
    )
    other_file = "<file id='g'><unit id='1'><segment><source>C.</source></segment></unit></file>"
    result = merged("xliff", layout.format(whole, other_file), layout.format(reviewed, ""))
    assert reviewed in result.decode()
    assert b"<target>[C.]</target>" in result


@pytest.mark.parametrize(
    ("existing", "message"),
    [
        (xliff(unit(1, "z", "<target>Z</target>")), ":2: cannot merge: .* another text"),
        (xliff(unit(1, "z", "<note>Ask</note>")), ":2: cannot merge: .* another text"),
        (xliff(unit(1, "a<x id='1'/>", "<target>A</target>")), ":2: cannot merge: .* another text"),
        (xliff(unit(2, "b", "<note>Ask</note>")), ":2: cannot merge: .* a translation that"),
        (xliff(f"<group>{unit(1, 'a')}</group>"), ":2: cannot merge: .* in another place"),
        (xliff(unit(1, "a"), header="<header><skl/></header>"), ":1: cannot merge: .* skeleton"),
        (xliff(unit(3, "c")).replace("'a'", "'b'"), ":1: cannot merge: .* another document"),
        (xliff(language="de"), ":1: wrong language"),
        ("<xliff version='2.0'/>", ":1: cannot merge: .* another version"),
        ("<tmx/>", ":1: not XLIFF"),
    ],
)
def test_xliff_that_cannot_be_merged_into_is_refused(merged, existing, message):
    with pytest.raises(InputError, match=f"out{message}.*left as it was"):
        merged("xliff", xliff(unit(1, "a"), unit(2, "b", "<target>B</target>")), existing)
