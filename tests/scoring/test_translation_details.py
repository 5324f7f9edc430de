"""What a translator says of its translations: origins, links, confidences and alternatives."""

import json
from itertools import islice

import pytest
from sacrebleu import sentence_chrf
from scipy.stats import spearmanr

from dbics.schemas import DbicsError
from dbics.scoring import Translator
from tests.plain import files
from tests.writing import write


@pytest.fixture(scope="module")
def translator(small_system):
    return Translator(small_system, threads=1)


def test_json_has_a_line_for_each_line(dbics, small_system, memory_file, translator, tmp_path):
    remembered = next(iter(files.lines(memory_file))).split("\t")[0]
    lines = [remembered, "Open the <b>Zorglub</b> file. Widget!", "", "%s"]
    terms = write(tmp_path / "terms.csv", "widget,machin\n")
    flags = ["--system", small_system, "--glossary", terms, "--json"]
    done = dbics("translate", *flags, input="\n".join(lines))
    results = [json.loads(line) for line in done.stdout.splitlines()]

    origins = [[sentence["origin"] for sentence in result["sentences"]] for result in results]
    assert origins == [["memory"], ["search", "glossary"], [], ["unchanged"]]
    assert results[0]["sentences"][0]["confidence"] == 1
    searched, term = results[1]["sentences"]
    assert results[1]["text"] == f"{searched['text']} {term['text']}"
    assert term["terms"] == [{"source": "Widget", "target": "machin"}]
    assert searched["source_tokens"] == ["Open", "the", "Zorglub", "file", "."]
    assert [2, searched["target_tokens"].index("Zorglub")] in searched["links"]
    assert "Zorglub" in searched["unknown_words"] and "file" not in searched["unknown_words"]
    assert searched["heads"] is None
    assert 0 < searched["confidence"] < 1


def test_alternatives_are_lists_that_start_with_the_best(dbics, small_system, translator):
    source = "Use the file for this. It is not a value."
    flags = ["--system", small_system, "--alternatives", 3]
    texts, blank = map(
        json.loads, dbics("translate", *flags, input=f"{source}\n\n").stdout.splitlines()
    )
    assert texts[0] == translator.translate(source)
    assert len(set(texts)) == len(texts) == 4
    assert blank == [""]


@pytest.mark.parametrize("count", [-1, 101])
def test_too_many_alternatives_are_refused(translator, count):
    with pytest.raises(DbicsError, match="from 0 to 100"):
        translator.translate_texts(["file"], alternatives=count)


def test_confidence_ranks_sentences_by_chrf(translator, data):
    sources, references = (
        list(islice(files.lines(data / f"en-fr/dev.{side}"), 150)) for side in ("en", "fr")
    )
    confidences = []
    scores = []
    for result, reference in zip(translator.translate_texts(sources), references, strict=True):
        if [sentence.origin for sentence in result.sentences] == ["search"]:
            confidences.append(result.sentences[0].confidence)
            scores.append(sentence_chrf(result.text, [reference]).score)
    assert spearmanr(confidences, scores).statistic > 0.25
