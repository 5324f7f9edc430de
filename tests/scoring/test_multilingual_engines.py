"""NLLB, M2M-100, mBART-50 and OPUS-MT give what the examples in their own docs give."""

import pickle
import shutil
from functools import cache

import ctranslate2
import pytest
import sentencepiece
import torch
from ctranslate2.converters import OpusMTConverter, TransformersConverter
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from dbics.schemas import DbicsError
from dbics.scoring import CTranslate2Engine, TransformersEngine, Translator
from dbics.scoring.engines.adapters.language_tokens import LanguageTokens
from dbics.scoring.engines.adapters.neural import longest_translation
from tests import tiny_translators

SOURCE = "Das Haus ist klein."
BEAM = 4
# German's code, and the token for French. None is a model's default.
FAMILIES = {
    "nllb": ("deu_Latn", "fra_Latn"),
    "m2m_100": ("de", "__fr__"),
    "mbart_50": ("de_DE", "fr_XX"),
    "marian": (None, None),
}


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return cache(lambda family: getattr(tiny_translators, family)(tmp_path_factory.mktemp(family)))


def as_documented(folder, family):
    """The tokenizer, the source's ids and the target's token, as the model's docs make them."""
    source_code, target_token = FAMILIES[family]
    tokenizer = AutoTokenizer.from_pretrained(folder)
    if not source_code:
        return tokenizer, tokenizer.encode(f">>fra<< {SOURCE}"), None
    tokenizer.src_lang = source_code
    return tokenizer, tokenizer.encode(SOURCE), target_token


def decoded(tokenizer, ids):
    return tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)


@pytest.mark.parametrize("family", FAMILIES)
def test_transformers_is_told_the_languages(checkpoint, family):
    folder = checkpoint(family)
    tokenizer, ids, target_token = as_documented(folder, family)
    output = AutoModelForSeq2SeqLM.from_pretrained(folder).generate(
        torch.tensor([ids]),
        forced_bos_token_id=target_token and tokenizer.convert_tokens_to_ids(target_token),
        num_beams=BEAM,
        num_return_sequences=BEAM,
        max_length=longest_translation([ids]),
        return_dict_in_generate=True,
        output_scores=True,
    )
    engine = TransformersEngine(folder)
    (candidates,) = engine.for_languages("de-AT", "fr")([SOURCE])
    assert [each.text for each in candidates] == [decoded(tokenizer, s) for s in output.sequences]
    scores = [each.score for each in candidates]
    assert scores == pytest.approx(output.sequences_scores.tolist(), abs=1e-4)
    assert engine.for_languages("fr", "de")([SOURCE]) != [candidates]


@pytest.mark.parametrize("family", FAMILIES)
def test_ctranslate2_is_told_the_languages(checkpoint, family, tmp_path):
    folder = checkpoint(family)
    model = TransformersConverter(str(folder)).convert(str(tmp_path / "model"))
    tokenizer, ids, target_token = as_documented(folder, family)
    forced = [target_token] if target_token else []
    (result,) = ctranslate2.Translator(model).translate_batch(
        [tokenizer.convert_ids_to_tokens(ids)],
        target_prefix=[forced],
        beam_size=BEAM,
        num_hypotheses=BEAM,
        return_scores=True,
        max_decoding_length=longest_translation([ids]),
    )
    engine = CTranslate2Engine(model, folder).for_languages("de", "fr-CA")
    (candidates,) = pickle.loads(pickle.dumps(engine))([SOURCE])
    best = tokenizer.convert_tokens_to_ids(result.hypotheses[0][len(forced) :])
    assert candidates[0].text == decoded(tokenizer, best)
    assert [each.score for each in candidates] == pytest.approx(result.scores)


def test_a_folder_from_the_opus_mt_guide_works(checkpoint, tmp_path):
    download = checkpoint("opus_download")
    model = OpusMTConverter(str(download)).convert(str(download / "converted"))
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(download / "source.spm"))
    source = [">>fra<<", *pieces.encode(SOURCE, out_type=str)]
    (result,) = ctranslate2.Translator(model).translate_batch(
        [source],
        beam_size=BEAM,
        num_hypotheses=BEAM,
        max_decoding_length=longest_translation([source]),
    )
    expected = [pieces.decode(each).strip() for each in result.hypotheses]

    moved = shutil.copytree(model, tmp_path / "moved")
    engines = [CTranslate2Engine(model), CTranslate2Engine(moved, download, prefix=">>fra<<")]
    for name in ("source.spm", "target.spm"):
        shutil.copy(download / name, moved)
    for engine in [*engines, CTranslate2Engine(moved)]:
        (candidates,) = engine.for_languages("de", "fr")([SOURCE])
        assert [each.text for each in candidates] == expected


def test_a_translator_passes_on_its_systems_languages(checkpoint, small_system):
    class Recorded(TransformersEngine):
        def translate(self, sentences, marks):
            told.append(marks[:2])
            return super().translate(sentences, marks)

    told = []
    for languages in ("", "eng_Latn oci_Latn"):
        engine = Recorded(checkpoint("nllb"), languages=languages)
        Translator(small_system, engine=engine).translate("The garden is small.")
    assert told == [("eng_Latn", "fra_Latn"), ("eng_Latn", "oci_Latn")]


@pytest.mark.parametrize(
    ("code", "tokens"),
    [
        ("zh-TW", "zho_Hant zho_Hans"),
        ("zh", "zho_Hans zho_Hant"),
        ("ko", "kor_Hang"),
        ("ar-EG", "arb_Arab arb_Latn ary_Arab"),
        ("fa", "pes_Arab prs_Arab"),
        ("no", "nob_Latn nno_Latn"),
        ("fil", "tgl_Latn"),
        ("nb", "__no__ __nl__"),
        ("pt-BR", "pt_XX af_ZA"),
        ("pt-BR", ">>pob<< >>por<<"),
        ("pt", ">>por<< >>pob<<"),
        ("fr-CA", ">>fr_CA<< >>fr<< >>fr_BE<<"),
        ("zh-CN", ">>cmn_Hans<< >>cmn_Hant<< >>yue_Hans<<"),
    ],
)
def test_a_language_gets_the_token_of_its_script_and_region(code, tokens):
    marks = LanguageTokens(tokens.split()).marks(code, code)
    assert (marks.target_start or marks.prefix) == tokens.split()[0]


def test_languages_that_a_model_lacks_or_is_not_told_are_refused(checkpoint):
    engine = TransformersEngine(checkpoint("nllb"))
    with pytest.raises(DbicsError, match=r"sr-Latn \(it has srp_Cyrl\).*--engine-languages"):
        engine.for_languages("en", "sr-Latn")
    with pytest.raises(DbicsError, match="multilingual"):
        engine([SOURCE])
    with pytest.raises(DbicsError, match="two codes"):
        TransformersEngine(checkpoint("nllb"), languages="fra_Latn")


@pytest.mark.parametrize("family", FAMILIES)
def test_a_checkpoint_without_a_tokenizer_is_refused(checkpoint, family, tmp_path):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(checkpoint(family) / name, tmp_path)
    with pytest.raises(DbicsError, match="has no tokenizer"):
        TransformersEngine(tmp_path)


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU keeps the checkpoint's type")
def test_a_checkpoint_in_float16_runs_in_float32(checkpoint, tmp_path):
    model = AutoModelForSeq2SeqLM.from_pretrained(checkpoint("nllb"))
    model.half().save_pretrained(tmp_path / "half")
    model.float().save_pretrained(tmp_path / "widened")
    half, widened = [
        TransformersEngine(tmp_path / name, checkpoint("nllb"), languages="de fr")([SOURCE])
        for name in ("half", "widened")
    ]
    assert half == widened


def test_a_source_that_is_too_long_is_not_translated_in_part(checkpoint):
    engine = TransformersEngine(checkpoint("nllb"), languages="de fr")
    assert list(map(len, engine([SOURCE * 200, SOURCE]))) == [0, BEAM]
