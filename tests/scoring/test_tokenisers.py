"""BLEU's tokenisers, and text that is written without spaces."""

import sys

import numpy as np
import pytest
import sentencepiece
from sacrebleu.metrics import BLEU, TER
from sacrebleu.tokenizers import tokenizer_spm

from dbics.etl.runtime.files.paths import as_path
from dbics.jobs import experiment
from dbics.jobs.experiments.recipe import read_recipe
from dbics.schemas import DbicsError
from dbics.schemas.sentences import Text
from dbics.scoring import evaluate, tune
from dbics.scoring.evaluation.bleu import References, bleu
from tests.writing import write

# A reference, and a translation that is one character off.
CHINESE = ("老师昨天买了一辆汽车", "老师今天买了一辆汽车")
JAPANESE = ("先生はきのう新しい車を買いました。", "先生はきのう新しい本を買いました。")
THAI = ("เมื่อวานครูซื้อรถคันใหม่", "เมื่อวานครูซื้อรถคันใหญ่")
TIBETAN = ("དགེ་རྒན་གྱིས་དེབ་གསར་པ་ཉོས།", "དགེ་རྒན་གྱིས་དེབ་གསར་པ་ཉོད།")
KOREAN = ("나는 하늘을 나는 새를 한 번 본 적이 있다.", "나는 하늘을 나는 배를 한 번 본 적이 있다.")


def scores(folder, pair, **options):
    reference = write(folder / "reference", f"{pair[0]}\n")
    system = write(folder / "system", f"{pair[1]}\n")
    (result,) = evaluate(reference=reference, systems=system, samples=1, **options)
    return {name: score.value for name, score in result.scores.items()}


@pytest.fixture
def flores_models(tmp_path, monkeypatch):
    """The files from which sacrebleu downloads, in place of the published ones. None exists yet."""
    monkeypatch.setattr(tokenizer_spm, "SACREBLEU_DIR", str(tmp_path / "cache"))
    for name in ("spm", "flores101", "flores200"):
        monkeypatch.setitem(tokenizer_spm.SPM_MODELS[name], "url", (tmp_path / "spm").as_uri())
    return tmp_path / "spm"


@pytest.mark.parametrize(
    ("pair", "flag"),
    [
        (CHINESE, "zh"),
        (JAPANESE, "char"),
        (THAI, "char"),
        (TIBETAN, "char"),
        (("打开 A 文件 B 保存 C 关闭", "打开 A 文件 B 保存 C 关门"), "zh"),
        (("老师 昨天 买 了 一 辆 汽车", CHINESE[1]), "zh"),
    ],
)
def test_unspaced_text_gets_the_tokeniser_that_cuts_it(tmp_path, caplog, pair, flag):
    found = scores(tmp_path, pair)
    assert found == scores(tmp_path, pair, tokenize=flag)
    assert found["BLEU"] > 50 and 0 < found["TER"] < 15
    assert "WARNING" not in caplog.text


def test_a_named_tokeniser_is_obeyed_though_it_cuts_nothing(tmp_path, caplog):
    assert scores(tmp_path, CHINESE, tokenize="13a")["BLEU"] == 0
    assert caplog.text.count("Chinese without spaces") == 1


@pytest.mark.parametrize(
    "line",
    [
        "老师 昨天 买 了 一 辆 汽车",
        "先生 は きのう コンピューター を 買い まし た",
        "เมื่อวาน ครู ซื้อ รถ คัน ใหม่",
        "The sign over the old door said 老师昨天买车 in large red letters.",
        KOREAN[0],
    ],
)
def test_text_with_spaces_is_scored_by_its_words(tmp_path, line):
    text = write(tmp_path / "text", f"{line}\n")
    (result,) = evaluate(reference=text, systems=text, metric="BLEU", samples=1)
    assert "tok:13a" in result.scores["BLEU"].signature


def test_a_blank_text_is_not_taken_for_one_without_spaces(tmp_path, caplog):
    scores(tmp_path, ("", ""))
    (warning,) = [record for record in caplog.records if record.levelname == "WARNING"]
    assert "only a blank reference" in warning.getMessage()


def test_chinese_ter_counts_characters(tmp_path):
    theirs = TER(normalized=True, asian_support=True).corpus_score([CHINESE[1]], [[CHINESE[0]]])
    assert scores(tmp_path, CHINESE, tokenize="zh")["TER"] == theirs.score == 10


@pytest.mark.parametrize("tokenize", ["ja-mecab", "ko-mecab", "spm", "flores101", "flores200"])
def test_evaluation_and_tuning_count_as_sacrebleu_does(tmp_path, flores_models, tokenize):
    reference, translation = pair = KOREAN if tokenize == "ko-mecab" else JAPANESE
    with flores_models.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(pair), model_writer=file, model_type="char", minloglevel=2
        )
    theirs = BLEU(lowercase=True, tokenize=tokenize).corpus_score([translation], [[reference]])
    assert scores(tmp_path, pair, tokenize=tokenize)["BLEU"] == pytest.approx(theirs.score)
    hypotheses = Text.from_lists([translation.split()])
    statistics = References([[reference]], tokenize).statistics(hypotheses, np.array([0]))
    assert bleu(statistics[0]) == pytest.approx(theirs.score)


@pytest.mark.parametrize(
    ("reference", "better", "worse"),
    [
        (CHINESE[0], CHINESE[1], "医生今天卖了一条小船"),
        ("Yes, open it now, then go.", "yes , open it now , then go .", "open it then"),
        ("so x_y is not a_b here .", "so x_y is not a_b now .", "so x _ y is not a _ b here ."),
    ],
)
def test_tuning_cuts_text_as_its_references_need(tmp_path, reference, better, worse):
    lines = f"0 ||| {better} ||| F= 0 ||| 0\n0 ||| {worse} ||| F= 1 ||| 1\n"
    paths = {"nbest": write(tmp_path / "list", lines), "out": tmp_path / "weights"}
    reference = write(tmp_path / "reference", f"{reference}\n")
    assert tune(**paths, reference=reference, runs=1, restarts=0)["F"][0] < 0


@pytest.mark.parametrize(("reference", "tokenize"), [(CHINESE[0], "zh"), ("a car .", "13a")])
def test_a_recipe_takes_the_tokeniser_of_its_references(tmp_path, reference, tokenize):
    write(tmp_path / "source", "une voiture\n")
    write(tmp_path / "target", f"{reference}\n")
    one_set = '{ source = "source", reference = "target" }'
    recipe = f"""
        corpus = {{ source = "source", target = "target", parser = "none" }}
        sets = {{ dev = {one_set}, test = {one_set} }}
        systems = {{ baseline = {{ search = ["lm"] }} }}
    """
    recipe_file = as_path(write(tmp_path / "recipe.toml", recipe))
    assert read_recipe(recipe_file).tuning["tokenize"] == tokenize


@pytest.mark.parametrize(
    ("tokenize", "module", "extra"),
    [
        ("ja-mecab", "ipadic", "ja"),
        ("ko-mecab", "mecab_ko", "ko"),
        ("spm", "sentencepiece", "flores"),
    ],
)
def test_a_missing_package_names_its_extra(
    tmp_path, monkeypatch, flores_models, tokenize, module, extra
):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(DbicsError, match=f"`{extra}` extra"):
        scores(tmp_path, JAPANESE, tokenize=tokenize)


def test_a_model_that_cannot_be_had_is_one_line(tmp_path, flores_models):
    with pytest.raises(DbicsError, match=r"\A[^\n]*flores200.*download[^\n]*\Z"):
        scores(tmp_path, THAI, tokenize="flores200")
    write(flores_models, "cut short")
    with pytest.raises(DbicsError, match=r"\A[^\n]*flores200.*download[^\n]*\Z"):
        scores(tmp_path, THAI, tokenize="flores200")


def test_a_recipe_names_the_missing_extra_before_any_stage(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipadic", None)
    recipe = write(tmp_path / "recipe.toml", '[tuning]\ntokenize = "ja-mecab"\n')
    with pytest.raises(DbicsError, match=r"recipe.toml:2.*`ja` extra"):
        experiment(recipe, out=tmp_path / "out")
