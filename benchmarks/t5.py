"""The neural peer: t5-small in CTranslate2, in int8 with a beam of 4, from English to French."""

import shutil

import ctranslate2
import sentencepiece

MODEL = "google-t5/t5-small"
PREFIX = "translate English to French: "
BEAM = 4
BATCH_TOKENS = 1024
MOST_TOKENS = 256


def converted(work, model=MODEL):
    """The model's folder in `work`. The first call downloads and converts it."""
    folder = work / "t5-small"
    if not folder.exists():
        from huggingface_hub import hf_hub_download  # here, so that the peer's start is not slowed

        ctranslate2.converters.TransformersConverter(model).convert(folder, quantization="int8")
        shutil.copy(hf_hub_download(MODEL, "spiece.model"), folder)
    return folder


class T5:
    def __init__(self, work, threads=1, workers=1):
        folder = converted(work)
        self.pieces = sentencepiece.SentencePieceProcessor(str(folder / "spiece.model"))
        self.model = ctranslate2.Translator(
            str(folder), compute_type="int8", intra_threads=threads, inter_threads=workers
        )

    def translate(self, lines):
        return [candidates[0]["text"] for candidates in self.candidates(lines, BEAM, count=1)]

    def candidates(self, lines, beam, count):
        inputs = [[*self.pieces.encode(PREFIX + line, out_type=str), "</s>"] for line in lines]
        results = self.model.translate_batch(
            inputs,
            beam_size=beam,
            num_hypotheses=count,
            return_scores=True,
            max_batch_size=BATCH_TOKENS,
            batch_type="tokens",
            max_decoding_length=MOST_TOKENS,
        )
        lists = []
        for result in results:
            scored = zip(self.pieces.decode(result.hypotheses), result.scores, strict=True)
            lists.append([{"text": text, "score": score} for text, score in scored])
        return lists
