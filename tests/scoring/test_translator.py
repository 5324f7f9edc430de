"""`Translator` and `translate`, on a small English-French system."""

import io
import os
import pickle
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dbics.schemas import DbicsError
from dbics.scoring import Translator, translate
from tests import settings
from tests.plain import files
from tests.processes import running
from tests.writing import write

SENTENCE = "The function returns a new file."
OTHER = "This method is not an error!"
SPANS = [
    *["%s", "%d", "%(name)s", "%2$s", "{count}", "{{ user }}", "https://example.org/a?b=c"],
    *["os.path.join()", "snake_case", "--dry-run", "`some code`", "<br/>", r"\n", "3.11.2"],
]
WORDS = ["the", "file", "is", "not", "a", "function", "of", "returns", *",():", "Zanzibar"]


@pytest.fixture(scope="module")
def translator(small_system):
    return Translator(small_system)


@pytest.fixture(scope="module")
def pairs(memory_file):
    return [line.split("\t") for line in files.lines(memory_file)]


def test_a_new_sentence_is_french(translator):
    assert re.fullmatch(r"La fonction renvoie .*fichier.*\.", translator.translate(SENTENCE))
    assert (translator.source_language, translator.target_language) == ("en", "fr")


def test_every_pair_is_remembered_though_some_were_held_back(translator, pairs):
    assert translator.translate(source for source, _ in pairs) == [target for _, target in pairs]


def test_a_paragraph_is_its_sentences_and_keeps_its_layout(translator, pairs):
    known, remembered = next(pair for pair in pairs if re.fullmatch(r"[A-Z][a-z ]+\.", pair[0]))
    layout = "\n  {}  {} {}\t{}\r\n\n \n\t{} \n"
    first, second = translator.translate([SENTENCE, OTHER])
    found = translator.translate(layout.format(SENTENCE, known, OTHER, known, SENTENCE))
    assert found == layout.format(first, remembered, second, remembered, first)


def test_a_programs_list_keeps_its_items_apart_and_in_order(translator):
    items = ["(no file)", "new module", "Name", "list (of values)"]
    assert translator.translate(";".join(items)) == ";".join(translator.translate(items))
    assert len(translator.translate_texts(["new module; new file"])[0].sentences) == 1


def test_text_without_words_stays(translator):
    texts = ["", " ", "\n", "%s: %d", "12 + 3", "<br/>", "😀", "https://example.org"]
    assert translator.translate(texts) == texts
    assert translator.translate([]) == []


@given(st.lists(st.sampled_from(SPANS) | st.sampled_from(WORDS), min_size=1, max_size=14))
def test_each_protected_span_comes_out_exactly_once(translator, tokens):
    found = translator.translate(" ".join(tokens))
    assert [found.count(span) for span in SPANS] == [tokens.count(span) for span in SPANS]
    assert re.findall("%[sd]", found) == [token for token in tokens if token in ("%s", "%d")]
    assert "⟦" not in found


@given(st.text())
def test_any_text_keeps_its_lines(translator, text):
    found = translator.translate(text)
    assert re.findall("[\t\n\r]", found) == re.findall("[\t\n\r]", text)


@pytest.mark.parametrize(
    ("label", "pattern"),
    [
        ("&File", "&Fichier"),
        ("_File...", r"_Fichier\.\.\."),
        ("A new &file…", "[^&]*&fichier[^&]*…"),
        ("The file name:", "[^:]*fichier[^:]*\\s:"),
    ],
)
def test_a_label_keeps_its_accelerator_and_its_ending(translator, label, pattern):
    assert re.fullmatch(pattern, translator.translate(label))


def test_forms_and_compounds_of_known_words_are_translated(translator, pairs):
    assert not any("errorfile" in source for source, _ in pairs)
    assert "fichier" in translator.translate("the errorfile")
    assert "fichier" in translator.translate("a zanzibar-files error")


def test_threads_share_it_and_a_copy_agrees(translator, pairs):
    requests = [[f"{source} {SENTENCE}" for source, _ in pairs[at:60:12]] for at in range(12)]
    alone = list(map(translator.translate, requests))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(translator.translate, requests)) == alone
    assert pickle.loads(pickle.dumps(translator)).translate(requests[0]) == alone[0]


def test_what_cannot_be_translated_stays_and_shifts_nothing(
    translator, small_system, tmp_path, caplog, monkeypatch
):
    long_line = b" ".join([b"file"] * 2001)
    lines = [b"caf\xe9 file", SENTENCE.encode(), long_line, b"", b" \t" + OTHER.encode()]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\n".join(lines))))
    counts = translate(system=small_system, out=tmp_path / "out")
    first, second = (text.encode() for text in translator.translate([SENTENCE, OTHER]))
    wanted = [lines[0], first, long_line, b"", b" \t" + second, b""]
    assert (tmp_path / "out").read_bytes().split(b"\n") == wanted
    assert (counts["lines"], counts["passed_through"]) == (5, 2)
    assert re.search(r"input:1: .*not UTF-8.*input:3: .*2,000 tokens", caplog.text, re.DOTALL)


def test_a_file_from_windows_gives_what_a_clean_one_does(translator, small_system, tmp_path):
    source = write(tmp_path / "source", f"\ufeff{SENTENCE}\r\n\r\n{OTHER}\r\n")
    translate(system=small_system, source=source, out=tmp_path / "out")
    assert (tmp_path / "out").read_text() == translator.translate(f"{SENTENCE}\n\n{OTHER}\n")


def test_refusals_leave_nothing(translator, small_system, tmp_path):
    source = write(tmp_path / "source", SENTENCE.encode("utf-16"))
    with pytest.raises(DbicsError, match=r"source:1: .*UTF-16"):
        translate(system=small_system, source=source, out=tmp_path / "out")
    with pytest.raises(DbicsError, match="tables folder where a system folder is needed"):
        translate(system=small_system / "tables", source=source, out=tmp_path / "out")
    with pytest.raises(DbicsError, match="only a string"):
        translator.translate([SENTENCE, None])
    assert list(tmp_path.iterdir()) == [source]


def test_standard_input_is_answered_line_by_line_without_torch(translator, small_system, tmp_path):
    command = settings.installed("dbics"), "translate", "--system", small_system
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    logs_imports = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    log = tmp_path / "log"
    with (
        log.open("w") as file,
        running(*command, **pipes, stderr=file, env=logs_imports) as process,
    ):
        for line in (SENTENCE, "", OTHER):
            print(line, file=process.stdin, flush=True)
            assert process.stdout.readline() == translator.translate(line) + "\n"
        process.stdin.close()
        assert process.wait() == 0
    assert " numba\n" in log.read_text() and " torch\n" not in log.read_text()


def test_an_icu_message_is_translated_in_any_text(small_system):
    translator = Translator(small_system)
    one, other = "The function", "The functions"
    message = f"{{n, plural, one {{{one}}} other {{{other}}}}}"
    one, other = translator.translate([one, other])
    assert "fonction" in one
    expected = f"{{n, plural, one {{{one}}} many {{{other}}} other {{{other}}}}}"
    translated, malformed = translator.translate_texts([message, message[:-1]])
    assert translated.text == expected
    assert malformed.text == message[:-1]
    assert malformed.problems[0].startswith("malformed ICU message")
