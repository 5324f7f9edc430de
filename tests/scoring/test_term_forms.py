"""A glossary term with far more forms than the search can try."""

from upath import UPath

from dbics.scoring import Glossary, Translator
from dbics.scoring.glossaries.term_finder import GlossaryTerms
from dbics.scoring.system.sentence_translator import SentenceTranslator
from dbics.scoring.system.system import System

FORMS = [*(f"zorglub{number}" for number in range(3000)), "fichier"]
GLOSSARY = Glossary.from_pairs({"file": "|".join(FORMS)}, "en", "fr")


def test_the_models_still_find_the_form_that_suits(small_system):
    translation = Translator(small_system).translate("in the file", glossary=GLOSSARY)
    assert translation.endswith("le fichier")


def test_each_use_of_the_term_costs_a_few_options_and_no_copy_of_its_forms(small_system):
    translator = SentenceTranslator(System.open(UPath(small_system)))
    _, (task,) = translator.prepare(["the file " * 200], GlossaryTerms([GLOSSARY]))
    assert len(task.forced_options) == 200 * 32
    assert len({id(term.forms) for term in task.sentences[0].source.terms}) == 1
