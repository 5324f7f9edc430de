"""Edits to an engine's text: their evidence, their guards, and the measuring of an engine."""

import json
import logging
import pickle
import shutil
from collections import Counter
from dataclasses import replace
from itertools import islice

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dbics.etl.runtime.files.paths import as_path
from dbics.etl.runtime.runners.local import LocalRunner
from dbics.schemas import DbicsError
from dbics.schemas.arrow import MESSAGE_PAIRS
from dbics.scoring import Glossary, OpenAIEngine, Translator, rerank, tune
from dbics.scoring.engines.edits.conventions import Conventions
from dbics.scoring.engines.engine_weights import DEFAULT_RERANKING, CombiningWeights, EditingWeights
from dbics.scoring.system.concordance import Concordance
from dbics.scoring.system.memory import TranslationMemory, write_memory
from dbics.scoring.system.system import System
from dbics.scoring.system.system_files import HeldBackScore, SystemFiles
from tests.chat_server import chat_server, data_of, translation
from tests.plain import files
from tests.writing import write

TAUGHT = {
    "Please restart the ereader before you open the book.": (
        "Veuillez redémarrer la liseuse avant d'ouvrir le livre."
    ),
    "Please restart the ereader before you open the list.": (
        "Veuillez redémarrer la liseuse avant d'ouvrir la liste."
    ),
    "You must restart the ereader for 5 minutes.": (
        "Vous devez redémarrer la liseuse pendant 5 minutes."
    ),
    "You can not delete the file from the ereader.": (
        "Vous ne pouvez pas supprimer le fichier de la liseuse."
    ),
    "The WTO opens the list of the members.": "La WHO ouvre la liste des membres.",
}
SOURCE = "Please restart the ereader before you open the file."
ENGINE = "Veuillez redémarrer le lecteur avant d'ouvrir le fichier."
EDITED = ENGINE.replace("le lecteur", "la liseuse")
BOLDEST = {"EditThreshold0": [-100.0]}  # so that only the guards hold an edit back


@pytest.fixture(scope="module")
def system(small_system, tmp_path_factory):
    folder = shutil.copytree(small_system, tmp_path_factory.mktemp("edits") / "system")
    Translator(folder).learn(list(TAUGHT), list(TAUGHT.values()))
    return folder


@pytest.fixture(scope="module")
def translator(system):
    return Translator(system)


def edits_of(translator, source, text, **options):
    (result,) = translator.combine_texts([source], [[text]], **options)
    return result.text, [edit for sentence in result.sentences for edit in sentence.edits]


def test_the_concordance_gives_the_closest_pairs_that_have_some_words():
    sources = ["a red door", "a red car of 1990", "the old red car", "我的汽车"]
    concordance = Concordance(pa.array(sources), pa.array(list("wxyz")))
    closeness = concordance.closeness("A red car of 2001!")
    pairs = concordance.closest(closeness, 5, concordance.rows_with(["car", "red"]))
    assert [pair.target for pair in pairs] == ["x", "y"] and pairs[0].closeness == 1
    assert concordance.rows_with(["汽车"]).tolist() == [3]
    assert not len(concordance.rows_with(["car", "bus"]))


def test_the_memory_keeps_the_most_typical_of_a_stock_sentences_wordings(small_system, tmp_path):
    wordings = {
        "Thanks.": {"Je vous sais gré.": 4, "Merci bien.": 3, "Merci bien !": 3, "Merci.": 2},
        "Bye.": {"À la prochaine.": 7, "Salut.": 2, "Salut !": 2, "Salut": 2},
        "Yes.": {"Oui.": 1, "Oui !": 1, "Absolument.": 1},
    }
    pairs = [
        {"source": source, "target": target}
        for source, uses in wordings.items()
        for target in Counter(uses).elements()
    ]
    preprocessor = System.open(as_path(small_system)).preprocessor
    out = as_path(tmp_path / "memory.parquet")
    write_memory(
        [pa.RecordBatch.from_pylist(pairs, MESSAGE_PAIRS)],
        preprocessor,
        out,
        out.parent,
        LocalRunner(),
    )
    kept = TranslationMemory.load(out).look_up(list(wordings))
    assert kept == ["Merci bien.", "À la prochaine.", "Absolument."]


def test_json_gives_each_edit_and_the_log_counts_them(system, tmp_path, caplog):
    remembered, stored = next(iter(TAUGHT.items()))
    given = {
        "source": write(tmp_path / "en", f"{SOURCE}\n{remembered}\n{SOURCE}\n"),
        "candidates": write(tmp_path / "fr", f"{ENGINE}\nRedémarrez.\n{EDITED}\n"),
    }
    with caplog.at_level(logging.INFO, "dbics"):
        rerank(system=system, **given, combine=True, json=True, out=tmp_path / "out.jsonl")
    lines = [json.loads(line) for line in files.lines(tmp_path / "out.jsonl")]
    assert [line["text"] for line in lines] == [EDITED, stored, EDITED]
    (close,), (exact,), none = (line["sentences"][0]["edits"] for line in lines)
    assert (close["old"], EDITED[close["start"] : close["end"]]) == ("le lecteur", "la liseuse")
    assert close["support"] and all(TAUGHT[p["source"]] == p["target"] for p in close["support"])
    assert (exact["old"], exact["reason"], none) == ("Redémarrez.", "exact match", [])
    assert "changed 2 of the engine's sentences (close match: 1, exact match: 1)" in caplog.text
    with pytest.raises(DbicsError, match="--combine"):
        rerank(system=system, **given, json=True, out=tmp_path / "other.jsonl")


def test_all_but_the_edits_stays_byte_for_byte(translator):
    text = f" {ENGINE}\xa0 Grand-mère  faisait des <b>tartes</b>. "
    edited = translator.combine(f"{SOURCE} Grandmother baked <b>pies</b>.", [text])
    assert edited == text.replace(ENGINE, EDITED)


@given(
    st.lists(st.sampled_from([*ENGINE.split(), "<b>", "</b>", "%s", '"', "5", "?"]), max_size=12)
)
def test_undoing_the_edits_gives_the_engines_text(translator, words):
    given_text = " ".join(words)
    text, edits = edits_of(translator, SOURCE, given_text, weights=BOLDEST)
    for edit in reversed(edits):
        assert text[edit.start : edit.end] == edit.new
        text = text[: edit.start] + edit.old + text[edit.end :]
    assert text == given_text


@pytest.mark.parametrize(
    ("source", "text", "kept"),
    [
        (
            "Please do not restart the ereader before you open the book.",
            "Veuillez ne pas redémarrer le lecteur avant d'ouvrir le livre.",
            "ne pas redémarrer",
        ),
        (
            "You can delete the file from the ereader.",
            "Vous pouvez effacer le fichier du lecteur.",
            "Vous pouvez ",
        ),
        (
            "You must restart the ereader for 8 minutes.",
            "Vous devez relancer le lecteur pendant 8 minutes.",
            "8 minutes",
        ),
        ("The WTO opens the list of the files.", "La WTO ouvre la liste des fichiers.", "WTO"),
    ],
    ids=["a lost not", "an added not", "a number", "an acronym"],
)
def test_a_close_match_changes_no_meaning(translator, source, text, kept):
    assert kept in translator.combine(source, [text], weights=BOLDEST)


def test_the_glossary_beats_the_memory_and_touches_only_its_term(translator):
    terms = Glossary.from_pairs({"ereader": "lecteur"}, "en", "fr")
    assert "lecteur" in translator.combine(SOURCE, [ENGINE], glossary=terms, weights=BOLDEST)
    terms = Glossary.from_pairs({"list": "nomenclature"}, "en", "fr")
    source = "The function returns a list of all the giraffes."
    given_text = "Ladite fonction restitue une liste de toutes les girafes."
    text, (edit,) = edits_of(translator, source, given_text, glossary=terms)
    assert text == given_text.replace("liste", "nomenclature")
    assert (edit.reason, list(edit.support)) == ("glossary", [("list", "nomenclature")])


@pytest.mark.parametrize(
    "spans, broken",
    [
        ("#NAME# #ORG#", "# NAME # #ORG #"),
        ("#NAME# belles", "#NAME belles#"),
        ("%(user)s", "% (user) s"),
        ("{count} {total}", "{nombre} { total }"),
        ("<b>2</b>", "< b >2< / b >"),
        ("%PRODUCTNAME", "% Productname"),
    ],
)
def test_a_broken_span_is_put_right_and_the_engines_words_stay(translator, spans, broken):
    source = f"Grandmother baked {spans} cherry pies in the rain."
    text = "Mamie a cuit {} tartes aux cerises sous la pluie.".format
    assert translator.combine(source, [text(broken)]) == text(spans)


def test_a_hopeless_candidate_is_replaced_and_reported(translator):
    (result,) = translator.combine_texts([SOURCE], [[SOURCE]])
    assert result.text == translator.translate(SOURCE) and result.edit_reasons == [["flaw"]]
    assert "untranslated" in result.problems[0]


@pytest.mark.parametrize(
    ("habits", "respelt"),
    [
        (["L’été « chaud » ici ?"], ["’", " ", "« ", " »"]),
        (["L’été « chaud » ici ?", 'L\'été "chaud" "sec" ici?'], []),
    ],
)
def test_only_a_steady_typography_is_followed(habits, respelt):
    conventions = Conventions([("", target) for target in habits * 20], "en")
    source = 'Is `a\'b` "Open" or "x"?'
    text = 'L\'option `a\'b` vaut "Ouvrir" ou "x", non?'
    assert [each.new for each in conventions.respell(source, text)] == respelt


@pytest.mark.parametrize(
    ("written", "text", "respelt"),
    [
        (["1,5"], "Il pèse 2.5 kg dans Python 3.1.", ["2,5"]),
        (["1,5"], "Il pèse 2,5 kg dans Python 3.1.", []),
        (["1,5", "1.5"], "Il pèse 2.5 kg dans Python 3.1.", []),
        ([], "Il pèse 2.5 kg dans Python 3.1.", []),
    ],
)
def test_a_copied_number_gets_the_memorys_steady_separators(written, text, respelt):
    pairs = [("Wait 1.5 seconds.", f"Attendez {number} secondes.") for number in written * 5]
    edits = Conventions(pairs, "en").respell("It weighs 2.5 kg in Python 3.1.", text)
    assert [each.new for each in edits] == respelt


def test_reranking_leaves_the_engines_best_unless_the_memory_objects(translator):
    source = "The function returns a list of all the giraffes."
    first = "Ladite fonction restitue un inventaire de toutes les girafes."
    other = "La fonction renvoie une liste de toutes les girafes."
    freely = translator.rerank(source, [first, other], weights=DEFAULT_RERANKING)
    assert freely[0].text == other
    assert translator.rerank(source, [first, other])[0].text == first
    assert translator.rerank(SOURCE, [ENGINE, EDITED])[0].text == EDITED


def test_weights_for_rebuilding_still_rebuild(translator):
    _, edits = edits_of(translator, SOURCE, ENGINE, weights=CombiningWeights().joined())
    assert [(edit.old, edit.reason) for edit in edits] == [(ENGINE, "rebuilt")]


def test_tuning_leaves_a_perfect_engine_to_cautious_edits(small_system, data, tmp_path):
    source, reference = (
        write(tmp_path / side, "\n".join(islice(files.lines(data / f"en-fr/dev.{side}"), 30)))
        for side in ("en", "fr")
    )
    given = {"source": source, "candidates": reference, "reference": reference}
    weights = tune(system=small_system, **given, combine=True, out=tmp_path / "weights")
    assert weights["EditThreshold0"][0] >= EditingWeights().threshold


class Replaying:
    """An engine that knows the memory's translations, and can leave out every other word."""

    def __init__(self, memory_file, step):
        self.known = dict(line.split("\t") for line in files.lines(memory_file))
        self.step = step
        self.asked = 0

    def __call__(self, sentences):
        self.asked += len(sentences)
        known = [" ".join(self.known.get(each, "").split()[:: self.step]) for each in sentences]
        return [text or "Ladite fonction restitue une liste de tous les objets." for text in known]


def with_score(system, *score):
    return replace(SystemFiles.open(as_path(system)), held_back=HeldBackScore(*score))


def is_rebuilt(translator):
    (result,) = translator.translate_texts(["The function returns a list of all the objects."])
    return ["rebuilt"] in result.edit_reasons


@pytest.mark.parametrize(
    ("score", "step", "asked", "is_weak"),
    [
        ((40, 500, True), 1, range(30, 31), False),
        ((40, 500, True), 2, range(100, 301), True),
        ((99, 500, True), 1, range(100, 301), True),
        ((99, 150, False), 1, range(100, 301), False),
        ((40, 150, False), 2, range(100, 301), True),
        ((40, 25, False), 2, range(1), False),
    ],
)
def test_a_live_engine_is_rebuilt_only_if_it_is_weak(
    small_system, memory_file, score, step, asked, is_weak
):
    engine = Replaying(memory_file, step)
    translator = Translator(with_score(small_system, *score), engine=engine)
    assert engine.asked in asked
    assert is_rebuilt(translator) == is_rebuilt(pickle.loads(pickle.dumps(translator))) == is_weak


@pytest.mark.parametrize("step", [1, 2])
def test_an_llm_is_measured_once_and_without_sight_of_the_memory(
    small_system, memory_file, tmp_path, monkeypatch, step
):
    model = Replaying(memory_file, step)
    system = with_score(small_system, 40, 500, True)
    with chat_server() as server:
        server.respond = lambda request: translation(*model([data_of(request)["text"]]))
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        Translator(system, engine=OpenAIEngine("model", cache=tmp_path))
        assert {tuple(data_of(request)) for request in server.requests} == {("text",)}
        server.requests.clear()
        translator = Translator(system, engine=OpenAIEngine("model", cache=tmp_path))
        assert not server.requests and is_rebuilt(translator) == (step == 2)


@pytest.mark.parametrize("weights", [EditingWeights().joined(), CombiningWeights().joined()])
@pytest.mark.parametrize("candidates", [[], [""], [SOURCE]])
def test_any_live_engines_fallback_is_a_problem(system, translator, weights, candidates):
    live = Translator(system, engine=lambda sentences: [candidates], weights=weights)
    (result,) = live.translate_texts([SOURCE])
    assert result.text == translator.translate(SOURCE) and "engine" in result.problems[0]
