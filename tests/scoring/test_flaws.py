"""A wrong language, a changed number, a model's marker and chatter as flaws of a candidate."""

import pytest

from dbics.scoring import Candidate, Translator
from dbics.scoring.engines.flaws import (
    CHANGED_NUMBER,
    CHATTER,
    MARKER,
    WRONG_LANGUAGE,
    WRONG_SPAN,
    find_text_flaws,
)
from dbics.scoring.engines.wrong_language import is_in_wrong_language

SOURCE = "The function returns a list of the 12 objects in the module."
GOOD = "La fonction renvoie une liste des 12 objets du module."
FLAWED = {
    WRONG_LANGUAGE: "Die Funktion gibt eine Liste der 12 Objekte im Modul zurück.",
    CHANGED_NUMBER: GOOD.replace("12", "21"),
    MARKER: f"{GOOD}<|im_end|>",
    CHATTER: f"Voici la traduction : {GOOD}",
}


@pytest.fixture(scope="module")
def translator(small_system):
    return Translator(small_system)


@pytest.mark.parametrize("flaw", FLAWED)
def test_the_candidate_loses_and_its_flaw_is_never_given_out(translator, flaw):
    candidates = [Candidate(FLAWED[flaw], 0.0), Candidate(GOOD, -100.0)]
    assert translator.rerank(SOURCE, candidates)[0].text == GOOD
    (scored,) = translator.score_candidates([SOURCE], [candidates])
    assert flaw in scored[0].flaws and not scored[1].flaws
    assert translator.combine(SOURCE, [FLAWED[flaw]]) in (GOOD, translator.translate(SOURCE))


@pytest.mark.parametrize(
    ("source", "text", "flaw"),
    [
        ("Take 2.5 mg.", "Prenez 25 mg.", CHANGED_NUMBER),
        ("It costs 1,000 euros.", "Il coûte 1 000 000 euros.", CHANGED_NUMBER),
        ("Page 3 of 3", "Page 3 sur 4", CHANGED_NUMBER),
        ("Wait 12 days.", "انتظر ٢١ يوما.", CHANGED_NUMBER),
        ("Open it.", "Ouvrez-le.<｜end▁of▁sentence｜>", MARKER),
        ("Open it.", "Ouvrez-le. [INST]", MARKER),
        ("Open it.", "fra_Latn Ouvrez-le.", MARKER),
        ("Open it.", "__fr__ Ouvrez-le.", MARKER),
        ("Open it.", "**Übersetzung:** Öffnen Sie es.", CHATTER),
        ("Open it.", "Ouvrez-le. (Note: this is formal.)", CHATTER),
        ("Öffne es.", "I'm sorry, but I can't translate that.", CHATTER),
        ("Tips &amp; tricks", "Trucs & astuces", WRONG_SPAN),
        ("Move %d files to %s.", "Vers %s, déplacez %d fichiers.", WRONG_SPAN),
        ("Tips &amp; tricks", "Trucs et astuces", None),
        ("Press the power button.", "Drücken Sie den Ein-/Ausschalter.", None),
        ("Pick <no table>.", "Wählen Sie <keine Tabelle>.", None),
        ("Pick <no table>.", "Wählen Sie.", WRONG_SPAN),
        ("Wait 12 days.", "Attendez douze jours.", None),
        ("Wait 12 days.", "انتظر ١٢ يوما.", None),
        ("Pay 1,250.50 by 5 p.m.", "Payez 1 250,50 avant 17 h.", None),
        ("It is due on 03/05/2024.", "Es ist am 5.3.2024 fällig.", None),
        ("3月的收入为12万元。", "Income in March was 120,000 yuan.", None),
        ("It ends in <|im_end|>.", "Il finit par <|im_end|>.", None),
        ("Translation: off", "Traduction : désactivée", None),
        ("Fertig. Hinweis: es dauert.", "Done. Note: it takes a while.", None),
        ("C'est fait. Dites-moi si cela marche.", "Done. Let me know if you see it work.", None),
    ],
)
def test_flaws_that_show_in_the_text(source, text, flaw):
    assert find_text_flaws(source, text) == ([flaw] if flaw else [])


def test_a_paired_tag_is_no_label_to_translate():
    assert WRONG_SPAN in find_text_flaws("<strong>Go</strong>", "<stark>Los</strong>")


@pytest.mark.parametrize(
    ("text", "language", "is_wrong"),
    [
        ("No se puede abrir el archivo porque está vacío.", "fr-CA", True),
        ("Не удалось открыть файл.", "de", True),
        ("ファイルを開けません。", "zh-Hans", True),
        ("Filen kan ikke åpnes fordi den er tom.", "nb", False),
        ("Ouvrez The Lord of the Rings and the Return of the King.", "fr", False),
        ("Annuler", "fr", False),
        ("The identifier lacks this system's language.", "tlh", False),
    ],
)
def test_only_a_clearly_wrong_language_counts(text, language, is_wrong):
    source = "Open The Lord of the Rings and the Return of the King."
    assert is_in_wrong_language(source, text, language) == is_wrong
