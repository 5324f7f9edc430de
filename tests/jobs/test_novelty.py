import polars as pl
import pytest

from dbics.jobs.building.assessment import assess
from dbics.scoring.system.novelty import familiar_shares


@pytest.mark.parametrize(
    ("sentence", "other", "share"),
    [
        ("Save the file", "Penguins swim", 0),
        ("Save the file", "Save the page", 3 / 6),
        ("~Save the fi_le 2…", "save the file 31", 1),
        ("very very good", "Penguins swim", 0),
        ("Save", "Saved", 0),
        ("保存文件", "打开文件", 3 / 10),
        ("12:30", "Penguins swim", 1),
    ],
)
def test_the_share_of_a_sentence_that_another_has(sentence, other, share):
    assert familiar_shares([sentence], pl.Series([sentence, other])) == [pytest.approx(share)]


@pytest.mark.parametrize(
    ("sentence_count", "familiarity", "doubt"),
    [(400, 0.5, ""), (399, 0.5, "too few"), (400, 0.9, "much like others")],
)
def test_a_score_is_a_forecast_only_on_enough_new_text(sentence_count, familiarity, doubt):
    texts = ["one two three four five six seven eight nine ten"] * sentence_count
    assessment = assess(texts, texts, texts, "13a", familiarity)
    assert doubt in assessment.doubt
    assert assessment.scores()["is_forecast"] == (not doubt)
