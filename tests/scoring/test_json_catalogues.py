"""JSON catalogues: translated, brought up to date, and read as a corpus."""

import json
import random

import pytest
from upath import UPath

from dbics.etl.formats.corpora.reader import open_corpus
from dbics.etl.formats.review_files import review_file_of
from dbics.schemas.corpus_settings import CorpusFileSettings
from dbics.schemas.errors import DbicsError, InputError
from dbics.scoring.jobs import translate_documents
from tests.fuzzing.mutation import mutated
from tests.projects import Project, capitals
from tests.writing import write


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, ".json")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('{"a":{"b":["go",1.50,null,true,""]}}', '{"a":{"b":["GO",1.50,null,true,""]}}'),
        ('\ufeff{\r\n\t"a" : " go\\n"\r\n}', '\ufeff{\r\n\t"a" : " GO\\n"\r\n}'),
        ('{"a": "caf\\u00e9", "b": "\\/"}', '{"a": "CAF\\u00c9", "b": "\\/"}'),
        (
            '{"@@locale": "en", "a": "go", "@a": {"description": "note"}}',
            '{"@@locale": "fr", "a": "GO", "@a": {"description": "note"}}',
        ),
        (
            '{"a": {"message": "hi $user$", "placeholders": {"user": {"content": "x"}}}}',
            '{"a": {"message": "HI $user$", "placeholders": {"user": {"content": "x"}}}}',
        ),
        (
            '[{"id": "a", "defaultMessage": "go", "description": "note"}]',
            '[{"id": "a", "defaultMessage": "GO", "description": "note"}]',
        ),
        (
            '{"a": {"message": "go", "description": "on"}, "b": "see $t(a.b) or @:a.c"}',
            '{"a": {"message": "GO", "description": "ON"}, "b": "SEE $t(a.b) OR @:a.c"}',
        ),
    ],
)
def test_only_messages_change(project, source, expected):
    assert project.translate(source) == expected
    project.check_is_settled()


@pytest.mark.parametrize(
    ("message", "forms", "expected"),
    [
        ("a|b | c", ["a", "b", "c"], "A|B | C"),
        ("{0} a|[1,999] b|[1000,*] c", ["a", "b", "c"], "{0} A|[1,999] B|[1000,*] C"),
        ("{0} a | {0} b", ["{0} a", "{0} b"], "{0} A | {0} B"),
        ("{0} a {{ b | c }}", [], "{0} A {{ b | c }}"),
    ],
)
def test_the_forms_between_bars_are_translated_apart(project, message, forms, expected):
    assert json.loads(project.translate(json.dumps([message]))) == [expected]
    assert [text for text in project.asked if text and text != message] == forms


def test_a_plural_gets_the_keys_of_its_language(tmp_path):
    source = {"n_one": "a file", "n_other": "{{count}} files", "kind_other": "misc"}
    project = Project(tmp_path, ".json", "ru")
    forms = {f"n_{name}": "{{count}} FILES" for name in ["few", "many", "other"]}
    forms["n_one"] = "{{count}} FILE"
    assert json.loads(project.translate(json.dumps(source))) == forms | {"kind_other": "MISC"}
    project.check_is_settled()


@pytest.mark.parametrize(
    ("language", "message", "expected"),
    [
        (
            "ru",
            "got {n, plural, =0 {none} one {a file} other {# files}}.",
            "GOT {n, plural, =0 {NONE} one {# FILE} few {# FILES} many {# FILES} other {# FILES}}.",
        ),
        (
            "ja",
            "{g, select, he {{n, plural, offset:1 one {x} other {{n} by '#'}}} other {no #1}}",
            "{g, select, he {{n, plural, offset:1 other {{n} BY '#'}}} other {NO #1}}",
        ),
        (
            "de",
            "{n, selectordinal, one {#st} other {#th}}",
            "{n, selectordinal, other {#TH}}",
        ),
    ],
)
def test_an_icu_message_is_translated_branch_by_branch(tmp_path, language, message, expected):
    translation = Project(tmp_path, ".json", language).translate(json.dumps([message]))
    assert json.loads(translation) == [expected]


def test_an_apostrophe_does_not_quote_an_argument(project):
    assert project.translate('["the {a}"]', lambda _: "l'{a}") == '["l’{a}"]'


def test_a_persons_catalogue_gains_what_it_lacks_in_its_own_layout(project):
    write(project.out, '{\r\n\t"old": "Vieux",\r\n\t"b": "B\\u00e9",\r\n\t"e": ""\r\n}\r\n')
    source = {"a": "ay", "b": "bee", "c": {"d": ["dé"], "n": 1}, "e": "ee"}
    assert project.translate(json.dumps(source)).split("\r\n") == [
        "{",
        '\t"a": "AY",',
        '\t"old": "Vieux",',
        '\t"b": "B\\u00e9",',
        *['\t"c": {', '\t\t"d": [', '\t\t\t"D\\u00c9"', "\t\t],", '\t\t"n": 1', "\t},"],
        '\t"e": "EE"',
        "}",
        "",
    ]
    project.check_is_settled()


def test_a_changed_source_replaces_a_machines_string_and_outdates_a_persons(project):
    project.translate('{"a": "one", "b": "two", "c": "three", "d": "four"}')
    project.edit("TWO", "deux")
    project.edit("THREE", "trois")
    text = project.translate('{"a": "first", "b": "second", "c": "three", "d": "four"}')
    assert text == '{"a": "FIRST", "b": "deux", "c": "trois", "d": "FOUR"}'
    assert project.asked == ["first"]
    machines = {"FIRST": "machine-made", "FOUR": "machine-made"}
    assert project.statuses() == machines | {"deux": "outdated", "trois": "approved"}
    project.check_is_settled()

    project.edit("deux", "second")
    project.translate('{"b": "second"}')
    assert project.statuses() == machines | {"second": "approved", "trois": "approved"}


def test_a_stopped_job_leaves_no_machines_string_as_a_persons(project, monkeypatch):
    project.translate('{"a": "one"}')
    with monkeypatch.context() as patch:
        patch.setattr(translate_documents, "_finish_review_file", lambda *_: None)
        project.translate('{"a": "first", "b": "two"}')
    project.translate()
    assert project.statuses() == {"FIRST": "machine-made", "TWO": "machine-made"}


@pytest.mark.parametrize(
    ("source", "existing", "message"),
    [
        ('{\n"a": "b",\n}', "", r"en.json:\d: malformed JSON"),
        ('{"a": "b",\n"a": "c"}', "", "en.json:2: repeated key"),
        ("[" * 101 + "]" * 101, "", "nested too deeply"),
        ("[" * 1_000_000, "", "nested too deeply"),
        ('["{n, plural, one {x}}"]', "", "malformed ICU message"),
        (json.dumps(["{n, select, other {" * 9 + "}}" * 9]), "", "over 5 choices"),
        ('{"a": "b"}', '{"a": {"b": "c"}}', "fr.json:1: cannot merge"),
        ('{"a": {"b": "c"}}', '{"a": "b"}', "fr.json:1: cannot merge"),
        ('{"a": "b"}', '{"@@locale": "de"}', "fr.json:1: wrong language"),
    ],
    ids=range(9),
)
def test_a_bad_catalogue_is_refused(project, source, existing, message):
    write(project.out, existing)
    with pytest.raises(InputError, match=message):
        project.translate(source)
    assert project.out.read_text() == existing
    assert not review_file_of(project.out).exists()


def random_value(rng, depth=0):
    if depth and (depth > 3 or rng.random() < 0.6):
        return rng.choice(["", "a b", 'é "c"\n', "\\d\t", "😀 e", "\ud800f", 1, -2.5, None, True])
    values = [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    keys = rng.sample(["a", "b.c", 'd"', "é", ""], len(values))
    return values if rng.random() < 0.3 else dict(zip(keys, values, strict=True))


def in_capitals(value):
    if isinstance(value, dict):
        return {key: in_capitals(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(in_capitals, value))
    return capitals(value) if isinstance(value, str) else value


def with_gaps(value, rng):
    if isinstance(value, dict):
        return {key: with_gaps(each, rng) for key, each in value.items() if rng.random() < 0.6}
    return value[: rng.randrange(3)] if isinstance(value, list) else value


def test_random_catalogues_agree_with_pythons_json(project):
    rng = random.Random(0)
    for _ in range(100):
        value = random_value(rng)
        indent = rng.choice([None, 0, 2, "\t"])
        source = json.dumps(value, indent=indent)
        project.start_afresh()
        assert project.translate(source, str) == source
        project.start_afresh()
        assert json.loads(project.translate()) == in_capitals(value)
        write(project.out, json.dumps(with_gaps(in_capitals(value), rng), indent=indent))
        assert json.loads(project.translate()) == in_capitals(value)


def test_a_damaged_catalogue_is_refused_or_stays_json(project):
    rng = random.Random(0)
    source = b'{"a": ["b {c}", 1], "n_one": "d", "n_other": "{n, plural, one {# e} other {f}}"}'
    for _ in range(300):
        project.start_afresh()
        try:
            text = project.translate(mutated(source, rng))
        except DbicsError:
            assert not project.out.exists()
        else:
            json.loads(text.removeprefix("\ufeff"), parse_int=str)


def read_pairs(corpus=(), **sides):
    settings = CorpusFileSettings(source_language="en", target_language="fr")
    reader = open_corpus([UPath(path) for path in corpus], sides, settings)
    return [(entry.source, entry.target) for _, entry in reader.entries() if not entry.omission]


def test_only_what_a_person_wrote_or_approved_is_learnt(project):
    project.translate('{"a": "one", "b": "two", "c": "three", "d": "four"}')
    project.edit("ONE", "un")
    project.edit("TWO", "deux")
    write(project.source, project.source.read_text().replace("two", "second"))
    review_file = review_file_of(project.out)
    lines = review_file.read_text().splitlines(keepends=True)
    write(review_file, "".join([*lines[:3], lines[3].replace("machine-made", "approved")]))
    expected = [("one", "un"), ("four", "FOUR")]
    assert read_pairs([project.out, project.source]) == expected
    assert read_pairs([project.out.parent]) == expected
    assert read_pairs(source=project.source, target=project.out) == expected

    write(review_file, "<<<<<<< HEAD\n")
    with pytest.raises(InputError, match=r"dbics:1: damaged review file"):
        read_pairs([project.out.parent])


@pytest.mark.parametrize("name", ["{}.json", "{}/common.json", "app_{}.arb", "{}-CA/a/b.json"])
def test_catalogues_are_paired_by_their_paths(tmp_path, name):
    for code, word, steps in [("en", "yes", "ab"), ("fr", "oui", "b"), ("de", "ja", "ab")]:
        write(tmp_path / name.format(code), json.dumps({"a": {"b": word}, "c": list(steps)}))
    write(tmp_path / "package.json", "{}")
    assert read_pairs([tmp_path]) == [("yes", "oui")]
    with pytest.raises(DbicsError, match="holds one language"):
        read_pairs([tmp_path / name.format("fr")])
