"""The choice of forms that agree with their neighbours."""

import numpy as np
import pytest
from upath import UPath

from dbics.etl.writing.punctuation import LinkedWords
from dbics.etl.writing.segmentation.segmenter import Segmenter
from dbics.etl.writing.source_sentence import SourceSentence
from dbics.etl.writing.terms import Term
from dbics.scoring.agreement.form_model import FormModel
from dbics.scoring.decoding.rescored_search import SearchResult
from dbics.scoring.system.agreeing import Agreement
from dbics.scoring.system.search_task import PreparedSentence, SearchTask
from tests.inflected import hypotheses, pairs


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = UPath(tmp_path_factory.mktemp("forms"))
    FormModel.learn(hypotheses(pairs(600)), fixed={"colanago"}).save(folder)
    return FormModel.load(folder)


def agreeing(model, source, target, is_free=True, margin=0.5):
    is_free = np.broadcast_to(is_free, len(target.split()))
    return " ".join(*model.agreeing(hypotheses([(source, target)]), is_free, margin).to_lists())


def test_words_take_the_case_that_their_preposition_asks_for(model):
    assert agreeing(model, "of green bolany", "od zelenewi bolanims") == "od zelenago bolanago"


def test_a_right_form_and_an_unknown_word_stay(model):
    assert agreeing(model, "to bolany", "ku bolanewi") == "ku bolanewi"
    assert agreeing(model, "to Zorglub", "ku zorglub") == "ku zorglub"


def test_a_settled_word_and_a_fixed_one_stay_and_a_margin_holds_back_the_rest(model):
    source, target = "of green bolany", "od zelenewi bolanims"
    assert agreeing(model, source, target, [True, True, False]) == "od zelenago bolanims"
    assert agreeing(model, source, target, margin=100) == target
    assert agreeing(model, "to colany", "ku colanago") == "ku colanago"


def test_a_term_keeps_its_form_though_a_pair_of_the_table_brought_it(model):
    line, target = "of green bolany", "od zelenewi bolanims"
    source = SourceSentence(Segmenter("en").split(line).tokens)
    source = source._replace(terms=[Term(2, 3, "bolany", ["bolanims"])])
    trees = hypotheses([(line, target)]).trees
    task = SearchTask([PreparedSentence(0, line, source, [])], trees, [], None)
    translation = LinkedWords(target.split(), [[0, 0], [1, 1], [2, 2]])
    result = SearchResult([translation], None, None, [], is_free=[True] * 3)
    (agreed,) = Agreement(model, 0.5).apply(task, [result])
    assert agreed.translations[0].words == ["od", "zelenago", "bolanims"]
