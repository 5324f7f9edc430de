"""`--engine ctranslate2:FOLDER`."""

from typing import Any

import pyarrow as pa

from .neural import NeuralEngine, longest_translation

_BATCH_PIECES = 1_024  # of the source, in a batch


class CTranslate2Engine(NeuralEngine):
    """A folder that one of CTranslate2's converters wrote."""

    extra = "ctranslate2"

    def _load(self, model: str) -> Any:
        """The model, with a worker for each core."""
        import ctranslate2

        return ctranslate2.Translator(model, "auto", inter_threads=pa.cpu_count(), intra_threads=1)

    def _search(self, sources: list[list[int]]) -> list[list[tuple[list[int], float]]]:
        """CTranslate2's beam search, which takes and gives pieces by their spellings."""
        with self._lock:
            pieces = [self._tokenizer.convert_ids_to_tokens(ids) for ids in sources]
        results = self._model.translate_batch(
            pieces,
            beam_size=self._beam,
            num_hypotheses=self._beam,
            return_scores=True,
            max_batch_size=_BATCH_PIECES,
            batch_type="tokens",
            max_decoding_length=longest_translation(sources),
        )
        with self._lock:
            as_ids = self._tokenizer.convert_tokens_to_ids
            return [
                list(zip(map(as_ids, result.hypotheses), result.scores, strict=True))
                for result in results
            ]
