"""A new plural's forms, and the escapes that a message's translation needs."""

import json
import random
import re
import subprocess

import polib
import pytest

from dbics.etl.formats.icu_syntax import COUNT, IcuChoice, IcuSyntaxError, read_icu_message
from dbics.etl.formats.message_context import MessageContext
from dbics.etl.formats.plural_categories import gettext_forms, plural_categories
from dbics.scoring.documents.icu_messages import translate_icu_message
from dbics.scoring.documents.po_header import _usual_plural_forms
from dbics.scoring.documents.segments import Segment
from dbics.scoring.system.plural_endings import PluralEndings
from tests.fuzzing.mutation import mutated
from tests.projects import Project, of_segments
from tests.scoring.test_po_files import TEMPLATE_HEADER, check_formats, entry, filled  # noqa: F401
from tests.writing import write

RUSSIAN = {
    "1 page": "1 страница",
    "2 pages": "2 страницы",
    "5 pages": "5 страниц",
}
FORMS = ["{} страница", "{} страницы", "{} страниц"]


@pytest.mark.parametrize(
    ("language", "numbers"),
    [("de", "1 2"), ("ja", "2"), ("ru", "1 2 5"), ("pl", "1 2 5"), ("ar", "0 1 2 3 11 100")],
)
def test_gettext_and_cldr_know_a_form_by_the_same_number(language, numbers):
    assert [form.number for form in gettext_forms(_usual_plural_forms(language))] == numbers.split()
    in_cldr = [form.number for form in plural_categories(language, False).values()]
    assert [number for number in in_cldr if number != "1.5"] == numbers.split()


@pytest.mark.parametrize(
    ("flag", "count"), [("c-format", "%d"), ("qt-plural-format", "%n"), ("java-format", "{0}")]
)
def test_each_form_of_an_entry_is_translated_with_a_number_of_its_own(flag, count):
    template = TEMPLATE_HEADER + entry(flag, "One page", f"{count} pages")
    result = filled(template, lambda texts: [RUSSIAN[text] for text in texts], "ru")
    forms = polib.pofile(result)[0].msgstr_plural
    assert list(forms.values()) == [form.format(count) for form in FORMS]


def test_so_are_those_of_i18next_and_icu(tmp_path):
    source = {
        "n_one": "A page",
        "n_other": "{{count}} pages",
        "icu": "{n, plural, one {# page} other {# pages}}",
    }
    result = json.loads(Project(tmp_path, ".json", "ru").translate(json.dumps(source), RUSSIAN.get))
    forms = [form.format("{{count}}") for form in [*FORMS, FORMS[1]]]
    assert [result[f"n_{name}"] for name in ("one", "few", "many", "other")] == forms
    assert "one {# страница} few {# страницы} many {# страниц} other" in result["icu"]


def test_a_count_that_is_spelt_out_is_translated_again_as_a_placeholder():
    answers = {"1 page": "une page", "%d page": "%d page", "2 pages": "2 pages"}
    template = TEMPLATE_HEADER + entry("c-format", "%d page", "%d pages")
    result = filled(template, lambda texts: [answers[text] for text in texts], "de")
    assert polib.pofile(result)[0].msgstr_plural == {0: "%d page", 1: "%d pages"}


def test_a_plain_line_that_doubles_an_apostrophe_is_read_as_a_message():
    translate = of_segments(lambda texts: [{"Can't go": "N'y va pas"}[text] for text in texts])
    assert translate([Segment("Can''t go")])[0].text == "N''y va pas"


def endings_of(paradigms, known):
    forms = [
        (f"%d {word}", MessageContext(key=paradigm, plural="%d things", number=number))
        for paradigm in paradigms
        for number, word in zip("125", paradigm.split(), strict=False)
    ]
    return PluralEndings(forms, known.split().__contains__)


@pytest.mark.parametrize(
    ("translation", "number", "singular", "expected"),
    [
        ("Удалить 5 слайды?", "5", "Удалить слайд?", "Удалить 5 слайдов?"),
        ("2 слайды", "2", "Слайд", "2 слайда"),
        ("5 таблицы", "5", "Таблица", "5 таблиц"),
        ("1 таблицы", "1", "Таблица", "1 таблица"),
        ("Удалить 1 таблицу", "1", "Таблица", "Удалить 1 таблицу"),
        ("5 копии слайда", "5", "Копия слайда", "5 копии слайда"),
        ("5 слайд(ы)", "5", "Слайд(ы)", "5 слайд(ы)"),
        ("Слайды: 5", "5", "Слайд", "Слайды: 5"),
    ],
)
def test_a_counted_word_is_inflected_as_others_are(translation, number, singular, expected):
    paradigms = ["символ символа символов", "страница страницы страниц"]
    endings = endings_of(paradigms, "слайд слайда слайдов таблицы таблиц")
    assert endings.inflect(translation, number, singular) == expected


def test_a_language_with_one_plural_is_not_inflected():
    assert not endings_of(["Seite Seiten", "Wert Werte"], "Dateie")


JAVA = """public class Format {
    public static void main(String[] messages) {
        for (String message : messages)
            System.out.println(java.text.MessageFormat.format(message, "X"));
    }
}"""


def test_java_shows_each_apostrophe(java, check_formats, tmp_path):  # noqa: F811
    answers = {
        "The user {0}": "L'utilisateur {0}",
        "Can't open '{0}'": "N'ouvre pas '{0}'",
        "Type '{' for {0}": "Tapez '{' pour l'{0}",
    }
    messages = ["The user {0}", "Can''t open ''{0}''", "Type '{' for {0}"]
    template = TEMPLATE_HEADER + "".join(entry("java-format", each) for each in messages)
    result = filled(template, lambda texts: [answers[text] for text in texts])
    check_formats(result)
    command = [
        java,
        write(tmp_path / "Format.java", JAVA),
        *(e.msgstr for e in polib.pofile(result)),
    ]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert shown.splitlines() == ["L'utilisateur X", "N'ouvre pas 'X'", "Tapez { pour l'X"]


@pytest.mark.parametrize(
    ("flag", "message", "wrong"),
    [
        ("qt-format", "%1 of %2", "%1 de %3"),
        ("kde-format", "%1 of %2", "%1 de"),
        ("sh-format", "see $name", "voir $nom"),
        ("ruby-format", "see %{name} or %<n>d", "voir %{nom} ou %<n>d"),
        ("boost-format", "%1% of %2%", "%1% de 100%"),
        ("python-format", "%s of %s", "%2$s de %1$s"),
        ("c-format", "%s of %s", "%2$s de %s"),
        ("java-printf-format", "%,d of all", "%,d de 100%"),
    ],
)
def test_a_translation_with_other_directives_is_not_used(check_formats, flag, message, wrong):  # noqa: F811
    def translate(texts):
        return [wrong if text == message else re.sub("of|see|or", "de", text) for text in texts]

    result = filled(TEMPLATE_HEADER + entry(flag, message), translate)
    assert polib.pofile(result)[0].msgstr == re.sub("of|see|or", "de", message)
    check_formats(result)


@pytest.mark.parametrize(
    ("branch", "answer", "expected"),
    [
        ("a little", "un po'", "un po’"),
        ("the {x}", "l'{x}", "l’{x}"),
        ("it''s {x}", "c'est l'{x}", "c''est l''{x}"),
        ("use '{'", "l'usage de '{'", "l'usage de '{'"),
    ],
)
def test_an_apostrophe_starts_no_quotation_in_icu(tmp_path, branch, answer, expected):
    message = "{g, select, other {%s}}"
    result = Project(tmp_path, ".json").translate(json.dumps([message % branch]), lambda _: answer)
    assert json.loads(result) == [message % expected]


def random_message(rng, depth=0):
    parts = rng.choices(["a b", " ", "{x}", "it''s", "'{}' ", "#", "{n, number}", "."], k=3)
    if depth < 3 and (not depth or rng.random() < 0.4):
        kind, first = rng.choice([("plural", "one"), ("select", "he")])
        branches = [random_message(rng, depth + 1) + "#" for _ in range(2)]
        parts.insert(1, f"{{n, {kind}, {first} {{{branches[0]}}} other {{{branches[1]}}}}}")
    return "".join(parts)


def spelt(parts):
    return "".join(
        part.spell({selector: spelt(branch) for selector, branch in part.branches.items()})
        if isinstance(part, IcuChoice)
        else part
        for part in parts
    )


def test_random_icu_messages_come_back_whole():
    rng = random.Random(0)
    for _ in range(200):
        message = random_message(rng)
        assert spelt(read_icu_message(message)) == message
        assert translate_icu_message(message, "de", lambda text, _: text) == message


def test_a_damaged_icu_message_is_refused_or_keeps_its_structure():
    rng = random.Random(0)
    for _ in range(400):
        message = mutated(random_message(rng).encode(), rng).decode(errors="replace")[:2000]
        try:
            parts = read_icu_message(message)
        except IcuSyntaxError:
            continue
        assert COUNT not in spelt(parts) and read_icu_message(spelt(parts)) == parts
