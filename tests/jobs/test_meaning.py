"""Systems of real catalogues keep a negation, and say which translations to check."""

import re

import numpy as np
import polib
import pytest
from sacrebleu import sentence_chrf

from dbics.jobs import build
from dbics.schemas import DbicsError
from dbics.scoring import Translator, translate
from dbics.scoring.decoding import doubts
from dbics.scoring.system.confidence import Confidence
from tests.writing import write

MODULES = ["sfx", "svt", "uui", "vcl", "basctl", "pcr", "sb", "fps", "sca", "chart", "dkt", "wiz"]
NEGATION = {"de": r"(?i)\b(nicht|[kn]ein|nie\b|ohne|un(?!ter|d\b))", "ru": r"(?i)\b(не|без|ни)"}
NEGATIVE = [
    "You cannot select several objects.",
    "You cannot delete this table.",
    "The file is not valid.",
    "The file could not be processed.",
    "Do not save the password.",
    "Unsupported file type.",
    "No rows are hidden.",
    "Invalid page name",
    "The library does not exist.",
]
POSITIVE = [
    "You can select several objects.",
    "The file is valid.",
    "The macro can be executed.",
    "The library exists.",
    "The document could be saved.",
    "Supported file type.",
]


@pytest.fixture(scope="module", params=list(NEGATION))
def system(request, data, tmp_path_factory):
    out = tmp_path_factory.mktemp(request.param) / "system"
    corpus = [data / f"catalogues/{request.param}/train/{name}.po" for name in MODULES]
    build(corpus, source_language="en", target_language=request.param, effort="quick", out=out)
    return out


@pytest.fixture(scope="module")
def translator(system):
    return Translator(system)


@pytest.fixture(scope="module")
def new_entries(translator, data):
    """The sentences of another module that the search translates, with their references."""
    path = data / f"catalogues/{translator.target_language}/reference/sd.po"
    entries = [entry for entry in polib.pofile(path) if entry.msgstr][:700]
    results = translator.translate_texts([entry.msgid for entry in entries])
    return [
        (result.sentences[0], entry.msgstr)
        for result, entry in zip(results, entries, strict=True)
        if [sentence.origin for sentence in result.sentences] == ["search"]
    ]


@pytest.mark.parametrize("source", NEGATIVE + POSITIVE)
def test_no_negation_is_lost_or_added_in_silence(translator, source):
    (result,) = translator.translate_texts([source])
    is_negated = bool(re.search(NEGATION[translator.target_language], result.text))
    assert is_negated == (source in NEGATIVE) or result.problems, result.text


def test_a_near_match_seldom_lends_its_negation_in_silence(translator, data):
    """The corpus has some of these words only beside a "not", and so cannot always tell."""
    folder = data / f"catalogues/{translator.target_language}/train"
    messages = {entry.msgid for name in MODULES for entry in polib.pofile(folder / f"{name}.po")}
    sources = [text.replace(" not ", " ") for text in messages if text.count(" not ") == 1]
    sources = [text for text in sources if not re.search(r"(?i)\b(no|un|in\w|with|cannot)", text)]
    negation = NEGATION[translator.target_language]
    results = translator.translate_texts(sources)
    silent = [each.text for each in results if re.search(negation, each.text) and not each.problems]
    assert len(sources) > 100
    assert len(silent) < 0.1 * len(sources), silent


def test_the_search_avoids_most_of_what_it_would_have_to_report(
    translator, new_entries, monkeypatch
):
    def doubted(sentences):
        return sum("may be" in sentence.problem for sentence in sentences)

    sentences = [sentence for sentence, _ in new_entries]
    monkeypatch.setattr(doubts, "_COSTS", np.zeros(3))
    careless = translator.translate_texts([sentence.source for sentence in sentences])
    assert doubted(sentences) < 0.6 * doubted(result.sentences[0] for result in careless)
    assert doubted(sentences) < 0.1 * len(sentences)


@pytest.mark.parametrize(
    "source, problem",
    [
        ("Save the wallet.", 'not translated: "wallet"'),
        ("Save the chartpassword.", 'guessed: "chartpassword"'),
        ("Select <no table>.", 'kept as code: "<no table>"'),
        ("<no table>", 'kept as code: "<no table>"'),
        ("{0,choice,0#no file|1#a file}", 'kept as code: "{0,choice,0#no file|1#a file}"'),
        ("SAVE THE WALLET", 'not translated: "WALLET"'),
        ("Save the QXZ file.", None),
    ],
)
def test_an_unknown_word_is_named_unless_it_is_an_acronym(translator, source, problem):
    (result,) = translator.translate_texts([source])
    assert problem in result.problems if problem else "QXZ" not in "".join(result.problems)


def test_the_confidence_is_near_the_chrf_in_each_third(new_entries):
    scored = sorted(
        (sentence.confidence, sentence_chrf(sentence.text, [reference]).score / 100)
        for sentence, reference in new_entries
    )
    confidences, scores = np.array([part.mean(axis=0) for part in np.array_split(scored, 3)]).T
    assert np.abs(confidences - scores).max() < 0.15
    assert scores[0] + 0.15 < scores[2]


def test_a_fit_finds_the_weights_that_made_the_scores():
    signs = [{"bias": 1, "length": value} for value in np.linspace(0, 4, 4000)]
    scores = list(map(Confidence({"bias": 1.5, "length": -0.8}), signs))
    fitted = Confidence.fit(signs, scores)
    assert fitted.weights == pytest.approx({"bias": 1.5, "length": -0.8}, abs=0.02)
    assert fitted.unsure_under == pytest.approx(np.quantile(scores, 0.05), abs=0.01)


def test_min_confidence_leaves_the_rest_of_a_catalogue_untranslated(system, translator, tmp_path):
    sure, unsure = "Save the file.", "Sync wallet gradually, whenever"
    (high,), (low,) = (each.sentences for each in translator.translate_texts([sure, unsure]))
    entries = "".join(f'msgid "{text}"\nmsgstr ""\n\n' for text in (sure, unsure))
    counts = translate(
        system=system,
        source=write(tmp_path / "new.pot", entries),
        out=tmp_path / "new.po",
        min_confidence=(low.confidence + high.confidence) / 2,
    )
    assert [entry.msgstr for entry in polib.pofile(tmp_path / "new.po")] == [high.text, ""]
    assert counts["passed_through"] == 1


@pytest.mark.parametrize("value", [-0.1, 50, float("nan")])
def test_a_min_confidence_outside_0_to_1_is_refused(small_system, value):
    with pytest.raises(DbicsError, match="from 0 to 1"):
        Translator(small_system, min_confidence=value)
