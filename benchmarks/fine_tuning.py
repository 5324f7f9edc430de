"""The peer of `engines`: t5-small, fine-tuned on the English-French pairs for a given time."""

import random
import time

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from benchmarks.measuring import row
from benchmarks.t5 import BATCH_TOKENS, MODEL, MOST_TOKENS, PREFIX, converted
from benchmarks.translation import file
from tests.plain import files

LEARNING_RATE = 5e-4  # it falls to nothing as the time runs out
IGNORED = -100  # the label that transformers leaves out of the loss


def fine_tuned(folder, seconds):
    """A folder from which `T5` loads the model, after so much processor time on one thread."""
    if not (folder / "t5-small").exists():
        tokenizer = AutoTokenizer.from_pretrained(MODEL)
        model = AutoModelForSeq2SeqLM.from_pretrained(MODEL)
        pair_count = train(model, batches(tokenizer), seconds)
        row("Fine-tuning", f"{seconds:.0f} s of processor time", f"{pair_count:,} pairs")
        model.save_pretrained(folder / "trained")
        tokenizer.save_pretrained(folder / "trained")
        converted(folder, str(folder / "trained"))
    return folder


def batches(tokenizer):
    """The training pairs in shuffled batches, each of pairs of about one length."""
    sources = tokenizer([PREFIX + line for line in files.lines(file("train.en"))])["input_ids"]
    targets = tokenizer(list(files.lines(file("train.fr"))))["input_ids"]
    pairs = [pair for pair in zip(sources, targets, strict=True) if len(pair[1]) <= MOST_TOKENS]
    groups = [[]]
    for pair in sorted(pairs, key=lambda pair: (len(pair[1]), len(pair[0]))):
        if len(groups[-1]) * len(pair[1]) >= BATCH_TOKENS:
            groups.append([])
        groups[-1].append(pair)
    random.Random(0).shuffle(groups)
    for group in groups:
        source_ids, target_ids = map(list, zip(*group, strict=True))
        inputs = tokenizer.pad({"input_ids": source_ids}, return_tensors="pt")
        labels = tokenizer.pad({"input_ids": target_ids}, return_tensors="pt")["input_ids"]
        yield dict(inputs, labels=labels.masked_fill(labels == tokenizer.pad_token_id, IGNORED))


def train(model, all_batches, seconds):
    """Train until the time or the pairs run out, and give the number of pairs seen.

    It is left without dropout, which is slow on a CPU and of no use in a single pass.
    """
    torch.set_num_threads(1)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    has_bfloat16 = torch.cpu._is_avx512_bf16_supported()
    began = time.process_time()
    pair_count = 0
    for batch in all_batches:
        share_left = 1 - (time.process_time() - began) / seconds
        if share_left <= 0:
            break
        warmth = min(1, (1.01 - share_left) / 0.05)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * share_left * warmth
        with torch.autocast("cpu", enabled=has_bfloat16):
            loss = model(**batch).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        pair_count += len(batch["labels"])
    return pair_count
