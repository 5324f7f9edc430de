"""Glossaries: which terms match, and that a matched term is always used."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from upath import UPath

from dbics.etl.formats.escapes import unescape
from dbics.etl.writing.preprocessing import load_preprocessor
from dbics.etl.writing.preprocessor import Finish
from dbics.etl.writing.punctuation import LinkedWords
from dbics.etl.writing.recasing import save_cases
from dbics.etl.writing.segmentation.segmenter import Segmenter
from dbics.etl.writing.source_sentence import SourceSentence
from dbics.etl.writing.terms import CutTerm
from dbics.jobs import build
from dbics.schemas import DbicsError
from dbics.schemas.manifest import Preprocessing
from dbics.schemas.sentences import Text, Trees
from dbics.scoring import Glossary, Translator
from dbics.scoring.decoding.decoder import Decoder
from dbics.scoring.decoding.extra_options import ExtraOption
from dbics.scoring.decoding.forced_spans import respects_forced_spans
from dbics.scoring.glossaries.cutting import cut_at_terms
from dbics.scoring.glossaries.matching import find_terms
from tests.plain import files
from tests.writing import write


def glossary(entries, source_language="en"):
    return Glossary.from_pairs(entries, source_language, "fr")


def matched(text, terms, language="en"):
    glossaries = [glossary(dict.fromkeys(terms, "x"), language)]
    parts = cut_at_terms(Segmenter(language).split(text).tokens, glossaries, {"e-mail"})
    tokens = [token for tokens in parts for token in tokens]
    return [term.text for term in find_terms(tokens, glossaries)]


@pytest.fixture(scope="module")
def translator(small_system):
    return Translator(small_system, threads=1)


@pytest.fixture(scope="module")
def pairs(memory_file):
    return [line.split("\t") for line in files.lines(memory_file)]


@pytest.mark.parametrize(
    "language, text, terms, expected",
    [
        ("en", "A cat, a category, a CAT.", ["cat"], ["cat", "CAT"]),
        ("en", "Apple sells no apple.", ["Apple"], ["Apple"]),
        ("en", "a web page template", ["web page", "page template"], ["page template"]),
        ("en", "a query  set, a queryset", ["query set"], ["query  set"]),
        ("en", "The user’s guide", ["user's guide", "user"], ["user’s guide"]),
        ("en", "an e-mail, mail-related", ["mail"], ["mail"]),
        ("en", "a class-based view", ["class-based view", "class"], ["class-based view"]),
        ("en", "QuerySet, `view`, {view}, a.view", ["QuerySet", "view"], ["QuerySet"]),
        ("en", "C++ and C#", ["C", "C++"], ["C++", "C"]),
        ("fr", "L'e\u0301cran", ["écran"], ["e\u0301cran"]),
        ("tr", "IŞIK", ["ışık"], ["IŞIK"]),
        ("zh", "打开数据库文件", ["据库文", "开"], ["开", "据库文"]),
        ("zh", "使用Django模板", ["Django 模板"], ["Django模板"]),
        ("ja", "プログラムのログ", ["ログ"], ["ログ"]),
        ("th", "ฐานข้อมูล", ["ข้อ", "ฐานข"], ["ข้อ"]),
    ],
)
def test_matching(language, text, terms, expected):
    assert matched(text, terms, language) == expected


def test_a_parsers_cut_inside_a_word_ends_no_term():
    tokens = Segmenter("en").split("Do, don't", ["Do", ",", "do", "n't"]).tokens
    terms = find_terms(tokens, [glossary({"do": "x", "n't": "x"})])
    assert [term.text for term in terms] == ["Do"]


@pytest.mark.parametrize(
    "entries, source, expected",
    [
        ({"template": "patron"}, "Template", "Patron"),
        ({"template": "patron"}, "template", "patron"),
        ({"template": "iPatron"}, "Template", "iPatron"),
        ({"template": "l'Été  d’or : A/B"}, "template", "l'Été  d’or : A/B"),
        ({"template": "un\npatron"}, "template", "un patron"),
        ({"QuerySet": "JeuDeRequêtes"}, "QuerySet", "JeuDeRequêtes"),
        ({"%s of %d files": "%s fichiers sur %d"}, "%s of %d files", "%s fichiers sur %d"),
        ({"unblockings": "déblocages"}, "<b>unblockings</b>", "<b>déblocages</b>"),
        ({"name:": "nom"}, "name:", "nom"),
        ({"the file": ""}, "the FILE", "the FILE"),
        ({"the file": "the file"}, "The File", "The File"),
        ({"the file": "Do not translate"}, "the file", "the file"),
        ({"file": "a", "File": "b"}, "File", "B"),
    ],
)
def test_a_form_comes_out_as_it_is_spelt(translator, entries, source, expected):
    assert translator.translate(source, glossary=glossary(entries)) == expected


@pytest.mark.parametrize(
    "entries", [{"file": "zorglub|fichier"}, [("file", "zorglub"), ("file", "fichier")]]
)
def test_the_models_choose_among_forms(translator, entries):
    (result,) = translator.translate_texts(["in the file"], glossary=glossary(entries))
    assert result.text.endswith("le fichier")


FORMS = ["zorglub", "Zorg Lub", "l’zorg-lub", "ZorgLub.run()", "zorg & <lub>", "de la zorg", "佐格"]


@given(st.data())
def test_a_matched_term_is_always_used(translator, pairs, data):
    source, _ = data.draw(st.sampled_from(pairs))
    tokens = Segmenter("en").split(source).tokens
    if re.search(r"[<&_]|[.!?]\W*\s", source) or len(tokens) < 2:
        source = "Open the user's class-based QuerySet of %s in a well-known way:"
        tokens = Segmenter("en").split(source).tokens
    cuts = sorted(data.draw(st.sets(st.integers(0, len(tokens)), min_size=2, max_size=6)))
    entries = {}
    for start, end in zip(cuts[::2], cuts[1::2], strict=False):
        term = "".join(token.space + token.text for token in tokens[start:end][:12]).strip()
        entries[term] = "|".join(data.draw(st.lists(st.sampled_from(FORMS), max_size=2)))

    (result,) = translator.translate_texts([source], glossary=glossary(entries), alternatives=3)
    (sentence,) = result.sentences
    assert max(len(term.source) for term in sentence.terms) == max(map(len, entries))
    for text in [result.text, *result.alternatives]:
        for term in sentence.terms:
            cell = entries.get(term.source, entries.get(term.source.lower()))
            forms = cell.split("|") if cell else [term.source]
            assert any(form in text or form[0].upper() + form[1:] in text for form in forms)


def test_the_options_that_stay_match_a_plain_rule(small_system, pairs):
    decoder = Decoder.load(small_system / "tables")
    sentences = [re.findall("[a-z]+", source.lower()) or ["a"] for source, _ in pairs[:25]]
    options = decoder.decode(Trees.from_words(Text.from_lists(sentences))).options
    hypotheses = options.hypotheses
    columns = (hypotheses.sentence, options.spans.tolist(), hypotheses.target.to_lists())
    rows = list(zip(*columns, hypotheses.links.to_lists(), strict=True))
    spans = [[0, 1], [1, 3], [4, 5]]
    forced = [
        ExtraOption(s, *span, words, [], 1.0, True)
        for s, span, words, _ in rows[::2]
        if span in spans
    ]

    def keeps(words, links, extras):
        inside = [at for origin, at in links if extras[0].start <= origin < extras[0].end]
        run = range(min(inside, default=0), max(inside, default=-1) + 1)
        linked = [at for _, at in links if at in run]
        return linked == inside and any([words[at] for at in run] == each.words for each in extras)

    expected = []
    for sentence, (start, end), words, links in rows:
        verdicts = []
        for span in spans:
            extras = [each for each in forced if [*each[:3]] == [sentence, *span]]
            if extras and start < span[1] and span[0] < end:
                verdicts.append(start <= span[0] and span[1] <= end and keeps(words, links, extras))
        expected.append(all(verdicts))
    unescaped = [each._replace(words=[unescape(word) for word in each.words]) for each in forced]
    assert respects_forced_spans(hypotheses, options.spans, unescaped).tolist() == expected
    assert 0 < sum(expected) < len(expected)


def test_an_offered_option_only_competes(small_system):
    decoder = Decoder.load(small_system / "tables")
    trees = Trees.from_words(Text.from_lists([["the", "file"]] * 3))
    extras = [
        ExtraOption(0, 0, 2, ["a", "b"], [(0, 0), (1, 1)], probability=1.0),
        ExtraOption(1, 0, 2, ["a", "b"], [(0, 0), (1, 1)], probability=1e-30),
        ExtraOption(2, 0, 2, ["a", "b"], [(0, 0), (1, 1)], probability=1e-30, is_forced=True),
    ]
    assert decoder.decode(trees, extras).lines() == ["a b", decoder.decode(trees).lines()[1], "a b"]


def test_a_memory_hit_without_the_form_gives_way(translator, pairs):
    source = next(
        source for source, target in pairs if " file " in source and " fichier " in target
    )
    for form, origin in [("fichier", "memory"), ("fichie", "search"), ("dossier", "search")]:
        (result,) = translator.translate_texts([source], glossary=glossary({"file": form}))
        assert {sentence.origin for sentence in result.sentences} == {origin}
        assert re.search(rf"\b{form}\b", result.text)


def test_a_term_too_long_for_the_search_is_reported(translator, caplog):
    source = " ".join(["file"] * 21)
    assert "zorglub" not in translator.translate(source, glossary=glossary({source: "zorglub"}))
    assert "over 20 tokens" in caplog.text


@pytest.mark.parametrize("entry", ["ab", ("", "x"), ("a", None), ("a", "b", "c"), ("a", "\udcff")])
def test_a_bad_entry_is_refused(entry):
    with pytest.raises(DbicsError, match="entry 2"):
        glossary([("a", "b"), entry])


def test_a_glossary_of_other_languages_is_refused(translator):
    with pytest.raises(DbicsError, match="from de to fr"):
        translator.translate("file", glossary=glossary({"Datei": "fichier"}, "de"))


def test_a_tokenised_system_with_its_own_glossary(memory_file, tmp_path):
    terms = write(tmp_path / "terms.tsv", "file\tzorg l' Lub\nthe user\t\nuser 's guide\tmanuel\n")
    options = {"source_language": "en", "target_language": "fr", "effort": "quick"}
    build(
        memory_file,
        out=tmp_path / "system",
        glossary=terms,
        tokenized=True,
        parser="none",
        **options,
    )
    terms.unlink()
    translator = Translator(tmp_path / "system")
    assert translator.translate(["File", "The user", "user &apos;s guide"]) == [
        "zorg l' Lub",
        "The user",
        "manuel",
    ]
    assert translator.translate("File", glossary=glossary({"file": "mine"})) == "mine"

    trees = Trees.from_words(Text.from_lists([["open", "a", "file", "now"]]))
    assert "zorg l' Lub" in translator.translate_parsed(trees)[0].text


def test_moses_rules_leave_a_form_alone(tmp_path):
    save_cases(UPath(write(tmp_path / "cased", "a LUB")), UPath(tmp_path))
    record = Preprocessing(target_language="fr", target_segmenter="moses")
    preprocessor = load_preprocessor(UPath(tmp_path), record)
    tokens = Segmenter("en").split("file, file").tokens
    terms = [
        CutTerm(term, [preprocessor.cut_form(term.forms[0], tokens[term.start : term.end])])
        for term in find_terms(tokens, [glossary({"file": "zorg , lub"})])
    ]
    words = ["zorg", ",", "lub", ",", "zorg", ",", "lub"]
    links = [[0, 0], [0, 1], [0, 2], [1, 3], [2, 4], [2, 5], [2, 6]]
    finish = Finish(recase=True, detokenize=True)
    finished = preprocessor.finish(SourceSentence(tokens), LinkedWords(words, links), finish, terms)
    assert finished.text == "Zorg , lub, zorg , lub"
