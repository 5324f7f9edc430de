"""A Transformer that eole trains from nothing, in the processor time of a full build.

Its size suits that time: a larger one would not get through the corpus once.
"""

import json
import os
import time

import psutil
import sentencepiece

from benchmarks import corpus
from benchmarks.measuring import measure, start
from tests import settings
from tests.plain import files
from tests.writing import write

PIECES = 8000  # of both languages together
WIDTH = 128
MODEL = {
    "architecture": "transformer",
    "hidden_size": WIDTH,
    "layers": 2,
    "heads": 4,
    "transformer_ff": 4 * WIDTH,
    "share_embeddings": True,
    "share_decoder_embeddings": True,
    "embeddings": {"word_vec_size": WIDTH, "position_encoding_type": "SinusoidalInterleaved"},
}
TRAINING = {
    "batch_type": "tokens",
    "batch_size": 1024,
    "normalization": "tokens",
    "bucket_size": 32768,
    "num_workers": 0,
    "optim": "adam",
    "adam_beta2": 0.98,
    "decay_method": "noam",
    "learning_rate": 1.0,
    "warmup_steps": 800,
    "label_smoothing": 0.1,
    "dropout": [0.0],  # it sees no pair more than twice
    "attention_dropout": [0.0],
    "param_init_method": "xavier_uniform",
    "self_attn_backend": "pytorch",
    "train_steps": 10**6,  # the time stops it
    "save_checkpoint_steps": 100,
    "keep_checkpoint": 2,
}


def eole():
    return settings.folder("DBICS_EOLE") / "bin/eole"


def cut_into_pieces(folder):
    """Learn the pieces, write each side in them, and give the model that cuts and joins."""
    texts = [corpus.unpacked(folder, name) for name in ("train.zh", "train.en")]
    options = {"model_type": "bpe", "vocab_size": PIECES, "normalization_rule_name": "identity"}
    sentencepiece.SentencePieceTrainer.train(
        input=texts, model_prefix=folder / "pieces", num_threads=1, minloglevel=2, **options
    )
    pieces = sentencepiece.SentencePieceProcessor(str(folder / "pieces.model"))
    for name in ("train.zh", "train.en", "test.zh"):
        cut = pieces.encode(list(files.lines(corpus.file(name))), out_type=str)
        write(folder / f"{name}.pieces", "".join(" ".join(line) + "\n" for line in cut))
    return pieces


def train(folder, seconds):
    """Train until so much processor time is spent, and give the time at the last checkpoint."""
    pairs = {"path_src": f"{folder}/train.zh.pieces", "path_tgt": f"{folder}/train.en.pieces"}
    config = {
        "seed": 1,
        "save_data": f"{folder}/data",
        "overwrite": True,
        "src_vocab": f"{folder}/vocabulary",
        "share_vocab": True,
        "data": {"train": pairs},
        "model": MODEL,
        "training": TRAINING | {"model_path": f"{folder}/model"},
    }
    path = write(folder / "config.yaml", json.dumps(config))
    measure(eole(), "build_vocab", "-config", path, "-n_sample", -1)
    process = psutil.Process(start(eole(), "train", "-config", path).pid)
    spent, checkpoints = 0, []
    while spent < seconds:
        if process.status() == psutil.STATUS_ZOMBIE:
            raise SystemExit("eole stopped early")
        time.sleep(5)
        checkpoints, earlier = sorted(folder.glob("model/step_*")), checkpoints
        if checkpoints != earlier:
            time.sleep(5)  # until it is whole
            spent = sum(process.cpu_times()[:2])
    process.kill()
    return spent


def translations(work, seconds):
    """The file of test translations, and the processor seconds of training and of translating."""
    os.environ["OMP_NUM_THREADS"] = "1"
    folder = work / "transformer"
    folder.mkdir(exist_ok=True)
    pieces = cut_into_pieces(folder)
    training = train(folder, seconds)
    flags = {"model_path": folder / "model", "src": folder / "test.zh.pieces", "beam_size": 4}
    flags["output"] = folder / "test.en.pieces"
    cost = measure(eole(), "predict", *(f"-{name}={value}" for name, value in flags.items()))
    lines = [pieces.decode(line.split()) for line in files.lines(flags["output"])]
    out = write(folder / "test.en", "".join(f"{line}\n" for line in lines))
    return out, training, cost.processor_seconds
