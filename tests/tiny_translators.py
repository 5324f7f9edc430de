"""Tiny translators of the real classes, with random weights, in their publishers' layouts."""

import io
import json

import numpy as np
import sentencepiece
import torch
import transformers
import yaml

TEXT = [
    "The house is wonderful, and the garden is small.",
    "La maison est merveilleuse, et le jardin est petit.",
    "Das Haus ist wunderbar, und der Garten ist klein.",
]
WIDTH = 16
SIZES = {
    "d_model": WIDTH,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": WIDTH,
    "decoder_ffn_dim": WIDTH,
    "init_std": 1.0,  # so that every piece of the source changes the output
    "scale_embedding": True,
}
OPUS_TOKENS = [">>deu<<", ">>fra<<"]


def write_pieces(path, model_type="unigram"):
    """Writes a SentencePiece model, and gives its pieces without the special ones."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXT),
        model_writer=model,
        model_type=model_type,
        vocab_size=60,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    path.write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_file=str(path))
    return [processor.id_to_piece(number) for number in range(3, len(processor))]


def write_vocabulary(path, pieces):
    path.write_text(json.dumps({piece: number for number, piece in enumerate(pieces)}))


def save(folder, tokenizer_class, config, **tokenizer_settings):
    settings = {"tokenizer_class": tokenizer_class} | tokenizer_settings
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    config.save_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    languages = getattr(tokenizer, "lang_token_to_id", {})
    config.vocab_size = 1 + max((tokenizer.get_vocab() | languages).values())
    config.vocab_size += getattr(tokenizer, "num_madeup_words", 0)
    config.decoder_vocab_size = config.vocab_size
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    with torch.no_grad():  # a trained model does not write special pieces in mid-sentence either
        unwanted = {*tokenizer.all_special_ids, *languages.values()} - {config.eos_token_id}
        model.get_input_embeddings().weight[list(unwanted)] *= 0.1
    model.save_pretrained(folder)
    return folder


def nllb(folder):
    from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

    write_pieces(folder / "sentencepiece.bpe.model", "bpe")
    config = transformers.M2M100Config(**SIZES)
    return save(folder, "NllbTokenizer", config, additional_special_tokens=FAIRSEQ_LANGUAGE_CODES)


def m2m_100(folder):
    from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES

    pieces = write_pieces(folder / "sentencepiece.bpe.model", "bpe")
    write_vocabulary(folder / "vocab.json", ["<s>", "<pad>", "</s>", "<unk>", *pieces])
    tokens = [f"__{code}__" for code in FAIRSEQ_LANGUAGE_CODES["m2m100"]]
    config = transformers.M2M100Config(**SIZES)
    return save(folder, "M2M100Tokenizer", config, additional_special_tokens=tokens)


def mbart_50(folder):
    write_pieces(folder / "sentencepiece.bpe.model")
    settings = {"decoder_start_token_id": 2, "normalize_before": True}
    config = transformers.MBartConfig(**SIZES, **settings, tokenizer_class="MBart50Tokenizer")
    return save(folder, "MBart50Tokenizer", config, bos_token="<s>")


def opus_pieces(folder):
    write_pieces(folder / "target.spm")
    return ["</s>", "<unk>", *OPUS_TOKENS, *write_pieces(folder / "source.spm")]


def marian(folder):
    """OPUS-MT as the Hugging Face Hub has it."""
    pieces = [*opus_pieces(folder), "<pad>"]
    write_vocabulary(folder / "vocab.json", pieces)
    padding = len(pieces) - 1
    ids = {"pad_token_id": padding, "decoder_start_token_id": padding, "eos_token_id": 0}
    return save(folder, "MarianTokenizer", transformers.MarianConfig(**SIZES, **ids))


def opus_download(folder):
    """OPUS-MT as its own site has it, with Marian's weights."""
    pieces = opus_pieces(folder)
    lines = [f'"{piece}": {number}\n' for number, piece in enumerate(pieces)]
    (folder / "vocab.yml").write_text("".join(lines), encoding="utf-8")
    (folder / "decoder.yml").write_text("models: [model.npz]\nvocabs: [vocab.yml, vocab.yml]\n")

    shapes = {"Wemb": (len(pieces), WIDTH)}
    for block in ("encoder_l1_self", "decoder_l1_self", "decoder_l1_context"):
        shapes |= {f"{block}_W{part}": (WIDTH, WIDTH) for part in "qkvo"}
        shapes |= {f"{block}_Wo_ln_{part}": (1, WIDTH) for part in ("scale", "bias")}
    for block in ("encoder_l1_ffn", "decoder_l1_ffn"):
        shapes |= {f"{block}_W{part}": (WIDTH, WIDTH) for part in "12"}
        shapes |= {f"{block}_ffn_ln_{part}": (1, WIDTH) for part in ("scale", "bias")}
    random = np.random.default_rng(0)
    weights = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    weights["Wemb"][pieces.index("<unk>")] = 0
    transformer = {
        "heads": 2,
        "ffn-activation": "relu",
        "preprocess": "",
        "postprocess": "dan",
        "postprocess-emb": "d",
        "decoder-autoreg": "self-attention",
        "no-projection": False,
        "guided-alignment-layer": "last",
    }
    config = {f"transformer-{name}": value for name, value in transformer.items()}
    config |= {"type": "transformer", "enc-depth": 1, "dec-depth": 1}
    weights["special:model.yml"] = np.frombuffer(f"{yaml.dump(config)}\0".encode(), np.int8)
    np.savez(folder / "model.npz", **weights)
    return folder
