"""What a corpus and its user add to the way in which text is cut."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
import regex
from upath import UPath

from dbics.etl.writing.segmentation import patterns
from dbics.etl.writing.segmentation.protected import NUMBER, PLACEHOLDER
from dbics.etl.writing.segmentation.rule_learning import count_evidence, learn_rules
from dbics.etl.writing.segmentation.rules import NO_RULES, CuttingRules
from dbics.etl.writing.segmentation.segmenter import Segmenter, model_word
from dbics.etl.writing.segmentation.sentences import split_sentences
from dbics.schemas.errors import DbicsError

NAMES = ["user", "city", "shop"]


def rules_of(pairs, given=()):
    sources, targets = zip(*pairs, strict=True)
    evidence = count_evidence(pa.record_batch({"source": sources, "target": targets}))
    return learn_rules(pa.Table.from_batches([evidence]), given)


def protected(line, rules):
    return [token.text for token in Segmenter("en", rules).split(line).tokens if token.is_protected]


@pytest.mark.parametrize("form", ["[[{}]]", "(({}))", "*|{}|*", "@{}@", "<<{}>>", "§{}", "[{}]"])
def test_a_kind_that_is_always_copied_is_learnt(form):
    names = map(form.format, NAMES)
    rules = rules_of([(f"Find ({name}).", f"{name} suchen.") for name in names])
    assert protected(f"Print {form.format('order')}: now", rules) == [form.format("order")]


def test_the_longest_of_several_learnt_kinds_wins():
    names = [form.format(name) for form in ("|{}", "|{}|", "[[{}]]", "[{}]") for name in NAMES]
    rules = rules_of([(f"Find {name}", f"{name} suchen") for name in names])
    assert protected("|a| or |b, [[c]] or [d]", rules) == ["|a|", "|b", "[[c]]", "[d]"]


def test_a_kind_that_is_translated_is_not_learnt():
    pairs = [(f"Find [{name}]", f"[{name}] suchen") for name in NAMES]
    assert rules_of([*pairs, ("Find [none]", "[keine] suchen")]).patterns == ()
    assert protected("[All] or [all]", rules_of(pairs)) == ["[all]"]


@pytest.mark.parametrize("form", ["({})", "*{}*", '"{}"', "[{} here]"])
def test_the_marks_of_prose_make_no_kind(form):
    names = map(form.format, NAMES)
    assert rules_of([(f"Find {name}", f"{name} suchen") for name in names]).patterns == ()


def test_a_marker_is_learnt_from_labels_and_not_from_code():
    labels = [("~Open", "Ö~ffnen"), ("~Close", "Schließen"), ("Save ~as", "Speichern ~unter")]
    code = [(f"Call _{name} now", f"_{name} aufrufen") for name in NAMES]
    assert rules_of(labels + code).markers == ("~",)


def test_a_word_that_looks_like_code_is_none_if_the_corpus_translates_it():
    pairs = [(f"{verb} AutoFit in WebKit", "AutoMaß in Web_Kit") for verb in ("Use", "Try")]
    pairs.append(("Raise KeyError", "Fehler melden"))
    line = "No AutoFit, WebKit or KeyError"
    assert protected(line, rules_of(pairs)) == ["WebKit", "KeyError"]
    assert model_word("AutoFit", "en", rules_of(pairs)) == "autofit"
    assert "AutoFit" in protected(line, rules_of(pairs, given=[r"Auto\w+"]))


def test_laravels_placeholders_may_follow_a_sign():
    line = "Row|:count rows, :first-:last (:page/:pages) of #:id for $:price"
    names = ["count", "first", "last", "page", "pages", "id", "price"]
    assert protected(line, NO_RULES) == [f":{name}" for name in names]


def test_an_abbreviation_is_learnt():
    rules = rules_of([("Read stmt. 5 now.", "Lies."), ("See stmt. two.", "Siehe zwei.")])
    text = "Read stmt. %s now. %d are left."
    assert split_sentences(text, "en", rules) == ["Read stmt. %s now. ", "%d are left."]


def test_a_given_pattern_keeps_any_span_that_it_touches_whole():
    rules = CuttingRules(patterns=(r"Red Fox ?", r"SKU-\d+"))
    line = 'Red Fox sells SKU-12 at <a href="/SKU-3">'
    assert protected(line, rules) == ["Red Fox", "SKU-12", '<a href="/SKU-3">']
    assert model_word("SKU-12", "en", rules) == PLACEHOLDER


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("[a-", "no regular expression"), ("x*", "empty text"), ("(a|aa)+$", "takes too long")],
)
def test_a_bad_pattern_is_refused(pattern, message):
    with pytest.raises(DbicsError, match=message):
        patterns.check_patterns([pattern])


def work_on_another_thread():
    with ThreadPoolExecutor(1) as other:
        other.submit(sum, range(5_000_000))


def work_on_this_thread():
    sum(range(5_000_000))


@pytest.mark.parametrize("delays", [[work_on_another_thread] * 3, [work_on_this_thread]])
def test_other_work_does_not_count_against_a_pattern(monkeypatch, delays):
    class DelayedPattern(str):
        def finditer(self, line, **options):
            matches = regex.finditer(self, line, **options)
            if delays:
                delays.pop()()
            return matches

    monkeypatch.setattr(patterns, "_FIRST_TRY_SECONDS", 0.001)
    monkeypatch.setattr(patterns, "_MAX_SECONDS", 0.02)
    monkeypatch.setattr(patterns, "_compiled", DelayedPattern)
    assert patterns.find_matches(r"#\d+", "see #12") == [(4, 7)]
    assert not delays


def test_a_count_is_a_number_to_models_that_learnt_it_so():
    rules = rules_of([("Yes", "Ja")])
    counts = ["%d", "%2$lu", "%(size)d", "%(count)s", "{n}", "{{ fileCount }}", "{size, number}"]
    others = ["%s", "%1", "{account}", "$COUNTRY", "{name}", "%(numeral)s"]
    assert {model_word(text, "en", rules) for text in counts} == {NUMBER}
    assert {model_word(text, "en", rules) for text in others} == {PLACEHOLDER}
    assert model_word("%d", "en", NO_RULES) == PLACEHOLDER


def test_rules_are_stored_and_a_folder_may_lack_them(tmp_path):
    assert CuttingRules.load(UPath(tmp_path)) == NO_RULES
    rules = rules_of([("Yes", "Ja")], given=[r"é\d"])
    rules.save(UPath(tmp_path))
    assert CuttingRules.load(UPath(tmp_path)) == rules
