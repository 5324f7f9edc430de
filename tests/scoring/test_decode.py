"""What goes into the decoder, and what comes out."""

import io
import re
import subprocess

import numpy as np
import pytest

from dbics.etl import extract, import_phrases, phrases
from dbics.schemas import DbicsError
from dbics.schemas.limits import MAX_TOKENS
from dbics.scoring import decode, evaluate, rescore, tune
from dbics.scoring.tuning import decoder_tuning
from dbics.training import train
from tests import settings
from tests.plain import files
from tests.processes import running, wait_for
from tests.writing import conllu, flags, write


@pytest.fixture(scope="module")
def system(real_tables, real_lm):
    return {"tables": real_tables, "model": real_lm}


@pytest.fixture
def translate(tmp_path):
    """Lines through a table that has these word pairs."""

    def run(pairs, text, **options):
        lines = (f"{f} ||| {e} ||| 1 1 1 1 ||| 0-0\n" for f, e in pairs.items())
        import_phrases(phrase_table=write(tmp_path / "table", "".join(lines)), out=tmp_path / "t")
        source = write(tmp_path / "text", text)
        decode(tables=tmp_path / "t", source=source, out=tmp_path / "out", **options)
        return (tmp_path / "out").read_text()

    return run


def test_unknown_words_are_copied_and_no_line_shifts(translate):
    text = "\ufeffA Zhang\r\n\r\n \r\n||| &lt; a\xa0b <s>\r\na"
    wanted = "x Zhang\n\n\n&#124;&#124;&#124; &lt; a\xa0b &lt;s&gt;\nx\n"
    assert translate({"a": "x"}, text) == wanted
    assert translate({"a": "x"}, "") == ""
    assert translate({"a": "x"}, "\n\n") == "\n\n"


def test_the_longest_sentence_decodes_and_a_longer_is_refused(translate):
    assert translate({"a": "x"}, "a " * 2000, pop_limit=20).split() == ["x"] * 2000
    with pytest.raises(DbicsError, match="text:2: sentence too long"):
        translate({"a": "x"}, "a\n" + "a " * 2001)


def test_text_is_detokenised(translate):
    pairs = {"a": "it", "b": "&apos;s", "c": "&quot;", "d": "."}
    written = translate(pairs, "a b c a c d a\n", detokenize=True, target_language="en")
    assert written == 'it\'s "it". it\n'


def test_capitals_are_learnt_from_text(toy_data, tmp_path):
    cased = write(tmp_path / "cased", "The piano and the Car.\nA Car, the car and the Car\n")
    phrases(data=toy_data, cased_text=cased, out=tmp_path / "tables")
    source = write(tmp_path / "text", "the car . the iPod\n")
    decode(tables=tmp_path / "tables", source=source, recase=True, out=tmp_path / "out")
    assert (tmp_path / "out").read_text() == "The Car . The iPod\n"


def test_trees_text_and_the_lists_best_agree(system, real_dev, tmp_path):
    weights = write(tmp_path / "weights", "LM0= 1\nTranslationModel0= 1 1 1 1\nDistortion0= 1")
    task = system | {"weights": weights}
    decode(**task, trees=real_dev["conllu"], out=tmp_path / "from trees")
    decode(**task, source=real_dev["zh"], out=tmp_path / "from text")
    decode(**task, source=real_dev["zh"], nbest_size=1000, out=tmp_path / "list")
    found = [entry[:2] for entry in files.entries(tmp_path / "list")]
    firsts = [text for _, text in sorted(dict(reversed(found)).items())]
    assert len(set(found)) == len(found) > 40_000
    assert list(files.lines(tmp_path / "from text")) == firsts
    assert (tmp_path / "from trees").read_text().lower().splitlines() == firsts


def test_standard_input_is_answered_line_by_line(system, real_dev, tmp_path):
    decode(**system, source=real_dev["zh"], out=tmp_path / "out")
    command = settings.installed("dbics"), "decode", *flags(**system, source="-")
    with running(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line, wanted in zip(*map(files.lines, (real_dev["zh"], tmp_path / "out")), strict=True):
            process.stdin.write(f"{line}\n".encode())
            process.stdin.flush()
            assert process.stdout.readline().decode() == f"{wanted}\n"
        process.stdin.close()
        assert process.wait() == 0


def test_raw_text_is_parsed(dbics, real_tables, real_model, real_dev, spacy):
    task = flags(tables=real_tables, model=real_model, raw=True, **spacy)
    from_file = dbics("decode", *task, "--source", real_dev["raw.zh"]).stdout
    piped = dbics("decode", *task, "--source", "-", input=real_dev["raw.zh"].read_text()).stdout
    assert piped == from_file and len(piped.splitlines()) == 60 and piped.count(" the ") > 20


def test_a_list_carries_the_phrases_tags(toy, toy_list, tmp_path):
    def tags(text):
        return " ".join(f"L{len(word)}" for word in files.words(text))

    tagged = write(tmp_path / "tags", "".join(f"{tags(x)}\n" for x in files.lines(toy["target"])))
    extract(**toy, target_tags=tagged, out=tmp_path / "data")
    phrases(data=tmp_path / "data", out=tmp_path / "tables")
    train(data=tmp_path / "data", model="dbilm", out=tmp_path / "model")
    system = {"tables": tmp_path / "tables", "model": tmp_path / "model"}
    decode(**system, trees=toy_list["conllu"], nbest_size=2, out=tmp_path / "list")
    found = list(files.entries(tmp_path / "list"))
    assert len(found) == 200
    assert [entry[-1] for entry in found] == [f"Tags= {tags(entry[1])}" for entry in found]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source": None}, "give the sentences as --trees"),
        ({"raw": True}, "give --language"),
        ({"nbest_size": 2, "recase": True}, "not detokenised or recased"),
        ({"distortion_limit": 41}, "from 0 to 40"),
        ({"weights": "TranslationModel0= 1 1"}, "TranslationModel0 has 4 values"),
        ({"weights": "Other0= 1"}, "the weights name none"),
        ({"weights": "TranslationModel0= 1 1 1 1"}, "the weights lack LM0: .*`LM0= 0`"),
        ({"weights": "TranslationModel0= 1 1 1 1\nLM0= 1\nOSM0= 1"}, "are for OSM0 too"),
        ({"detokenize": True}, "--detokenize needs the target's language"),
    ],
)
def test_refusals(system, real_dev, tmp_path, options, message):
    if "weights" in options:
        options = {"weights": write(tmp_path / "weights", options["weights"])}
    with pytest.raises(DbicsError, match=message):
        decode(**system | {"source": real_dev["zh"]} | options, out=tmp_path / "out")
    assert not list(tmp_path.glob("out*"))


def test_a_model_that_reads_trees_needs_them(real_tables, real_model, real_dev, tmp_path):
    task = {"tables": real_tables, "model": real_model, "source": real_dev["zh"]}
    message = re.escape(f"a model reads trees ({real_model})")
    with pytest.raises(DbicsError, match=f"{message}.*give --language"):
        decode(**task, out=tmp_path / "out")
    with pytest.raises(DbicsError, match=f"{message}.*the parser is none"):
        decode(**task, language="zh", parser="none", out=tmp_path / "out")


def test_imported_tables_leave_the_parser_to_the_user(translate, real_model):
    with pytest.raises(DbicsError, match="must be parsed: give --language"):
        translate({"a": "x"}, "a\n", model=real_model)


def test_a_table_without_links_serves_only_models_that_read_none(real_lm, toy_model, tmp_path):
    table = write(tmp_path / "table", "a ||| the car ||| 1 1 1 1\n")
    import_phrases(phrase_table=table, out=tmp_path / "tables")
    trees = write(tmp_path / "trees", conllu("a"))
    task = {"tables": tmp_path / "tables", "trees": trees, "out": tmp_path / "out"}
    decode(**task, model=real_lm)
    assert task["out"].read_text() == "the car\n"
    with pytest.raises(DbicsError, match=r"reads links, and the pairs of .* have none"):
        decode(**task, model=[real_lm, toy_model])


def test_a_models_url_may_follow_another_in_tunings_flag(dbics, system, real_dev, tmp_path):
    url = system["model"].as_uri()
    task = flags(tables=system["tables"], source=real_dev["zh"], rounds=1, pop_limit=5)
    references = "--reference", real_dev["en"], real_dev["en"].as_uri()
    dbics("tune", *task, "--model", url, url, *references, "--out", tmp_path / "weights")
    assert "LM1=" in (tmp_path / "weights").read_text()


def test_raw_text_needs_no_parser(translate):
    options = {"raw": True, "parser": "none", "language": "en"}
    assert translate({"a": "x", ",": ";"}, "a, a!\n\n", **options) == "x ; x !\n\n"


@pytest.mark.parametrize(("segmenter", "as_english"), [("moses", "chat?"), ("unicode", "chat ?")])
def test_the_tables_name_their_languages_and_parser(tmp_path, segmenter, as_english):
    """Moses's spacing follows the language's name, and the Unicode segmenter's the corpus."""
    source = write(tmp_path / "en", "the man?\nthe cat?\n" * 5)
    target = write(tmp_path / "fr", "l'homme ?\nle chat ?\n" * 5)
    text = {"raw": True, "parser": "none", "language": "en", "target_language": "fr"}
    extract(source=source, target=target, **text, segmenter=segmenter, out=tmp_path / "data")
    phrases(data=tmp_path / "data", out=tmp_path / "tables")
    task = {"tables": tmp_path / "tables", "source": source, "raw": True}
    decode(**task, detokenize=True, out=tmp_path / "out")
    assert (tmp_path / "out").read_text() == target.read_text()
    decode(**task, detokenize=True, target_language="en", out=tmp_path / "out")
    assert (tmp_path / "out").read_text().splitlines()[1] == f"le {as_english}"
    assert "Distortion0" in tune(**task, reference=target, rounds=1, out=tmp_path / "weights")


def test_tuning_raises_bleu_and_resumes(dbics, system, real_dev, tmp_path):
    text = {"source": real_dev["zh"], "pop_limit": 100}
    task = system | text | {"reference": real_dev["en"], "rounds": 4}
    tune(**task, out=tmp_path / "weights")
    decode(**system, **text, out=tmp_path / "untuned")
    decode(**system, **text, weights=tmp_path / "weights", out=tmp_path / "tuned")
    systems = tmp_path / "untuned", tmp_path / "tuned"
    before, after = evaluate(reference=real_dev["en"], systems=systems, tokenize="none")
    assert after.scores["BLEU"].value > before.scores["BLEU"].value + 0.5

    command = "tune", *flags(**task, out=tmp_path / "resumed")
    with running(settings.installed("dbics"), *command):
        wait_for((tmp_path / "resumed.partial/.scratch/decoding 2.done").exists)
    assert "decoding 2: already done" in dbics(*command).stderr
    assert (tmp_path / "resumed").read_text() == (tmp_path / "weights").read_text()


def test_misleading_lists_do_not_throw_tuning_far(system, real_dev, tmp_path, monkeypatch, caplog):
    """Out of domain, the lists' best point can have negative weights for the main models."""
    monkeypatch.setattr(
        decoder_tuning, "optimise", lambda pool, start, *_: np.append(start[:9], -start[9:])
    )
    task = system | {"source": real_dev["zh"], "reference": real_dev["en"], "pop_limit": 50}
    weights = tune(**task, rounds=2, out=tmp_path / "weights")
    first, second = map(float, re.findall(r"round \d: BLEU ([\d.]+)", caplog.text))
    assert second > 0.7 * first and weights["LM0"][0] > 0


def test_an_overlong_line_on_standard_input_does_not_end_the_stream(
    translate, tmp_path, monkeypatch, caplog
):
    translate({"a": "x"}, "a\n")
    text = f"a\n{'a ' * (MAX_TOKENS + 1)}\na a\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text.encode()))))
    decode(tables=tmp_path / "t", source="-", out=tmp_path / "answers")
    assert (tmp_path / "answers").read_text() == "x\n\nx x\n"
    assert "standard input:2: sentence too long" in caplog.text


def test_the_list_of_the_longest_sentence_can_be_rescored(translate, toy_model, real_lm, tmp_path):
    translate({"a": "x y z"}, "a " * MAX_TOKENS, nbest_size=2, pop_limit=2)
    trees = write(tmp_path / "trees", conllu(["a"] * MAX_TOKENS))
    rescore(nbest=tmp_path / "out", trees=trees, model=[real_lm, toy_model], out=tmp_path / "again")
    ((_, text, values, *_),) = files.entries(tmp_path / "again")
    assert len(text.split()) == 3 * MAX_TOKENS and values["LM0"][0] < 0
