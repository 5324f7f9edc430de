"""`--engine ctranslate2:FOLDER`."""

from pathlib import Path

import pyarrow as pa

from ..candidates import Candidate
from .language_tokens import LanguageMarks
from .neural import NeuralEngine, longest_translation
from .subwords import HuggingFaceSubwords, OpusSubwords, Subwords

_BATCH_PIECES = 1_024  # of the source, in a batch
_OPUS_CONFIG = "decoder.yml"  # marks the folder of an OPUS-MT download


class CTranslate2Engine(NeuralEngine):
    """A folder that one of CTranslate2's converters wrote."""

    extra = "ctranslate2"

    def _load(self, model: str, tokenizer: str) -> None:
        """Load the model, with a worker for each core, and its tokenizer."""
        import ctranslate2

        workers = pa.cpu_count()
        self._model = ctranslate2.Translator(model, "auto", inter_threads=workers, intra_threads=1)
        self._subwords = _load_subwords(model, tokenizer)

    def _cut(self, text: str, marks: LanguageMarks) -> list[str]:
        """A source's pieces, by their spellings."""
        return self._subwords.cut(text, marks)

    def _search(self, sources: list[list[str]], target_start: str) -> list[list[Candidate]]:
        """CTranslate2's beam search."""
        forced = [target_start] if target_start else []
        results = self._model.translate_batch(
            sources,
            target_prefix=[forced] * len(sources) if forced else None,
            beam_size=self._beam,
            num_hypotheses=self._beam,
            return_scores=True,
            max_batch_size=_BATCH_PIECES,
            batch_type="tokens",
            max_decoding_length=longest_translation(sources),
        )
        lists = []
        for result in results:
            texts = [self._subwords.join(pieces[len(forced) :]) for pieces in result.hypotheses]
            lists.append(list(map(Candidate, texts, result.scores)))
        return lists


def _load_subwords(model: str, tokenizer: str) -> Subwords:
    """The named tokenizer, or the model's own.

    CTranslate2's guide to OPUS-MT writes the model inside the download, which has its tokenizer.
    """
    folder = Path(tokenizer or model)
    if OpusSubwords.is_in(folder):
        return OpusSubwords(folder, Path(model))
    download = folder.resolve().parent
    if not tokenizer and (download / _OPUS_CONFIG).is_file() and OpusSubwords.is_in(download):
        return OpusSubwords(download, Path(model))
    return HuggingFaceSubwords(tokenizer or model)
