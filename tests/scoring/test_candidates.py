"""Another engine's candidates: reading, reranking, combining and tuning."""

import json
import re
from collections import Counter

import numpy as np
import polars as pl
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from dbics.schemas import DbicsError, InputError
from dbics.schemas.limits import MAX_CANDIDATES
from dbics.schemas.ragged import Ragged
from dbics.schemas.sentences import Hypotheses, Text, Trees
from dbics.scoring import Candidate, Glossary, Translator, rerank, rescore, tune
from dbics.scoring.engines.agreement import ORDERS, NgramAgreement, WeightedTranslation
from tests.plain import files
from tests.writing import flags, write

SOURCE = "The function returns a list of all the objects in the module."
GOOD = "La fonction renvoie une liste de tous les objets du module."
SMALL_WORD = re.compile(r" (de|des|du|la|le|les|un|une|et|est|à|en|dans|pour|que) ")
FLAWED = {
    "empty": " ",
    "cut off": "La fonction renvoie une",
    "looping": "La fonction renvoie une liste de la liste de la liste de la liste du module.",
    "untranslated": SOURCE,
    "a placeholder, tag or address is lost or added": GOOD.replace("module", "module %s"),
}


@pytest.fixture(scope="module")
def translator(small_system):
    return Translator(small_system)


@pytest.fixture(scope="module")
def records(t5_candidates):
    return [json.loads(line) for line in files.lines(t5_candidates)]


def jsonl(path, records):
    return write(path, "".join(f"{json.dumps(record)}\n" for record in records))


def ngrams(words, order):
    padded = words if order == 1 else ["<s>", *words, "</s>"]
    return [tuple(padded[start : start + order]) for start in range(len(padded) - order + 1)]


WORDS = st.lists(st.sampled_from("abcd"), min_size=1, max_size=7)


@given(st.lists(st.tuples(st.integers(0, 1), WORDS, st.floats(0.1, 1)), min_size=1), WORDS)
def test_agreement_is_the_sum_of_the_ngrams_posteriors(translations, words):
    target = Text.from_lists([words, words])
    hypotheses = Hypotheses(
        trees=Trees.from_words(Text.from_lists([["x"], ["y"]])),
        sentence=np.arange(2),
        target=target,
        links=Ragged.from_lists([[], []], width=2),
        phrases=Hypotheses.unsegmented_phrases(np.ones(2, int), target.codes),
    )
    expected = np.zeros((2, len(ORDERS)))
    for sentence, others, probability in translations:
        for column, order in enumerate(ORDERS):
            shared = [ngram for ngram in ngrams(words, order) if ngram in ngrams(others, order)]
            expected[sentence, column] += probability * len(shared)
    agreement = NgramAgreement([WeightedTranslation(*each) for each in translations])
    assert agreement.score(hypotheses) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("flaw", FLAWED)
def test_a_flawed_candidate_loses_whatever_its_score(translator, flaw):
    candidates = [Candidate(FLAWED[flaw], 0.0), Candidate(GOOD, -100.0)]
    assert [each.text for each in translator.rerank(SOURCE, candidates)] == [GOOD, FLAWED[flaw]]
    (scored,) = translator.score_candidates([SOURCE], [candidates])
    assert flaw in scored[0].flaws and not scored[1].flaws


def test_a_lost_placeholder_or_term_loses(translator):
    lost, kept = "Le fichier % s est vide.", "Le document %s est vide."
    assert translator.rerank("The file %s is empty.", [lost, kept])[0].text == kept
    other = GOOD.replace("liste", "nomenclature")
    terms = Glossary.from_pairs({"list": "nomenclature"}, "en", "fr")
    assert translator.rerank(SOURCE, [GOOD, other])[0].text == GOOD
    assert translator.rerank(SOURCE, [GOOD, other], glossary=terms)[0].text == other


@given(st.text(max_size=30), st.lists(st.text(max_size=30), max_size=4))
def test_a_ranking_holds_every_candidate_untouched(translator, source, texts):
    ranking = translator.rerank(source, texts)
    assert Counter(each.text for each in ranking) == Counter(texts)
    assert [each.score for each in ranking] == sorted((c.score for c in ranking), reverse=True)


def test_the_scale_and_order_of_the_engines_scores_do_not_count(translator, records):
    sources = [record["source"] for record in records]
    lists = [record["candidates"] for record in records]
    scaled = [[(c["text"], 64 * c["score"]) for c in reversed(each)] for each in lists]
    best = [ranking[0].text for ranking in translator.rerank(sources, lists)]
    assert best == [ranking[0].text for ranking in translator.rerank(sources, scaled)]


@pytest.mark.parametrize(
    ("scores", "ranks"),
    [([-1, -1, -2], [0, 0, 2]), ([0, 0, 0], [0, 1, 2]), ([None, None, None], [0, 1, 2])],
)
def test_equal_scores_share_a_rank_unless_all_are_equal(translator, scores, ranks):
    texts = [GOOD, GOOD.replace("renvoie", "retourne"), GOOD.replace("renvoie", "donne")]
    (scored,) = translator.score_candidates([SOURCE], [list(zip(texts, scores, strict=True))])
    found = [each.to_json()["features"]["EngineRank0"] for each in scored]
    assert found == pytest.approx(-np.log1p(ranks), abs=1e-4)


def test_every_format_gives_the_translators_choices(translator, small_system, records, tmp_path):
    expected = [translator.rerank(r["source"], r["candidates"])[0].text for r in records]
    pl.DataFrame(records).write_parquet(tmp_path / "in.parquet")
    windows = "\ufeff" + "\r\n".join(map(json.dumps, records)) + "\r\n\r\n"
    for path in (tmp_path / "in.parquet", write(tmp_path / "in.jsonl", windows)):
        rerank(system=small_system, candidates=path, out=tmp_path / "out")
        assert list(files.lines(tmp_path / "out")) == expected


def test_no_line_shifts(dbics, small_system, tmp_path):
    records = [
        {"source": SOURCE, "candidates": []},
        {"source": "", "candidates": [""]},
        {"source": SOURCE, "candidates": [GOOD.replace(" une", "\nune")]},
    ]
    given = flags(system=small_system, candidates=jsonl(tmp_path / "in.jsonl", records), out="-")
    done = dbics("rerank", *given)
    assert done.stdout == f"\n\n{GOOD}\n" and "1 of 3 sentences have no candidate" in done.stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Une phrase.", "plain text needs --source"),
        ('{"source": "a"}', "expected"),
        ('{"source": "a", "candidates": [3]}', "must be a string"),
        ('{"source": "a", "candidates": [{"text": "b", "score": "high"}]}', "must be a number"),
        ('{"source": "a", "candidates": {"text": "b"}}', "must be a list"),
        (json.dumps({"source": "a", "candidates": ["b"] * (MAX_CANDIDATES + 1)}), "has over"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named_and_nothing_is_written(small_system, tmp_path, line, cause):
    path = write(tmp_path / "in.jsonl", f'{{"source": "a", "candidates": ["b"]}}\n{line}\n')
    with pytest.raises(InputError, match=cause) as refusal:
        rerank(system=small_system, candidates=path, out=tmp_path / "out")
    assert refusal.value.line == 2 and not (tmp_path / "out").exists()


def test_rescore_writes_candidates_that_rerank_reads(small_system, t5_candidates, tmp_path):
    scored = tmp_path / "scored.jsonl"
    names = rescore(system=small_system, candidates=t5_candidates, out=scored)
    assert list(json.loads(next(files.lines(scored)))["candidates"][0]["features"]) == names
    for name, path in {"first": t5_candidates, "second": scored}.items():
        rerank(system=small_system, candidates=path, out=tmp_path / name)
    assert (tmp_path / "first").read_text() == (tmp_path / "second").read_text()


def test_combining_takes_an_unknown_word_from_one_plain_translation(
    translator, small_system, tmp_path
):
    source = SOURCE.replace("objects", "giraffes")
    assert "girafes" not in translator.translate(source)
    plain = {"source": write(tmp_path / "en", f"{source}\n\n")}
    plain["candidates"] = write(tmp_path / "fr", GOOD.replace("objets", "girafes") + "\n\n")
    rerank(system=small_system, **plain, combine=True, out=tmp_path / "out")
    first, second = files.lines(tmp_path / "out")
    assert "girafes" in first and second == ""


def test_combining_keeps_terms_and_spans_that_every_candidate_lost(translator):
    terms = Glossary.from_pairs({"list": "nomenclature"}, "en", "fr")
    source = SOURCE.replace("module", "module %(name)s")
    text = translator.combine(source, [GOOD.replace("module", "module %(nom)s")], glossary=terms)
    assert "nomenclature" in text and re.findall(r"%\(\w+\)s", text) == ["%(name)s"]


def test_combining_prefers_the_memory_and_needs_no_candidate(translator, memory_file):
    source, target = next(files.lines(memory_file)).split("\t")
    assert translator.combine(source, [GOOD]) == target
    assert translator.combine(SOURCE, []) == translator.translate(SOURCE)
    assert translator.combine(SOURCE, [FLAWED["looping"]]) == translator.translate(SOURCE)


def test_text_from_another_domain_is_left_to_the_engine(translator):
    source = "Grandmother baked wonderful cherry pies during those long rainy summers."
    target = "Grand-mère préparait de merveilleuses tartes aux cerises durant ces étés pluvieux."
    assert translator.combine(source, [target]) == target
    assert translator.combine(f"{source} {source}", [f"{target} {target}"]) == f"{target} {target}"


def test_a_localised_number_is_not_a_lost_one(translator):
    source = "Grandmother baked 35,000 wonderful cherry pies during those 1.5 rainy summers."
    target = "Grand-mère a fait 35 000 merveilleuses tartes aux cerises durant 1,5 été pluvieux."
    assert translator.combine(source, [target]) == target
    mended = translator.combine(source, [target.replace("35 000", "135 000")])
    assert re.fullmatch(target.replace("35 000", r"35\W?000"), mended) and "35,000" not in mended


def test_the_system_writes_a_quantity_in_its_language_and_keeps_a_version(translator):
    text = translator.translate("The limit of Python 3.11 is 1,000 rows or 2.5 MB.")
    assert "3.11" in text and "2,5" in text and re.search(r"1\s?000", text)


def test_a_live_engine_is_asked_only_for_what_the_memory_lacks(small_system, memory_file):
    asked = []

    def engine(sentences):
        asked.extend(sentences)
        return [GOOD] * len(sentences)

    source, target = next(files.lines(memory_file)).split("\t")
    translator = Translator(small_system, engine=engine)
    combined = translator.combine(SOURCE, [GOOD])
    assert translator.translate(f"{source}\n\n\t{SOURCE}") == f"{target}\n\n\t{combined}"
    assert asked == [SOURCE]
    with pytest.raises(DbicsError, match="1 sentences, and candidates for 0"):
        Translator(small_system, engine=lambda sentences: []).translate(SOURCE)


@pytest.mark.parametrize("combine", [False, True])
def test_tuning_raises_the_dev_sets_bleu(small_system, records, data, tmp_path, combine):
    references = list(files.lines(data / "en-fr/dev.fr"))[:60]
    if combine:  # so small a system can only outdo an engine that is weaker still
        records = [
            each | {"candidates": [SMALL_WORD.sub(" ", each["candidates"][0]["text"])]}
            for each in records
        ]
    candidates = jsonl(tmp_path / "in.jsonl", records)
    given = {"system": small_system, "candidates": candidates, "combine": combine}
    weights = tmp_path / "weights"
    tune(**given, reference=write(tmp_path / "fr", "\n".join(references)), rounds=3, out=weights)

    def bleu(**options):
        rerank(**given, **options, out=tmp_path / "out")
        return sacrebleu.corpus_bleu(list(files.lines(tmp_path / "out")), [references]).score

    assert bleu(weights=weights) > bleu()
    with pytest.raises(DbicsError, match="these weights are not for"):
        rerank(**given | {"combine": not combine}, weights=weights, out=tmp_path / "out")
