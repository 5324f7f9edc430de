"""Neural translators as engines: a model of CTranslate2, or one of Hugging Face's transformers."""

from abc import ABC, abstractmethod
from importlib.util import find_spec
from threading import Lock
from typing import Any

import pyarrow as pa

from ...schemas.engine_settings import EngineSettings
from ...schemas.errors import DbicsError, check_choice
from .candidates import Candidate, Engine

_MOST_PIECES = 512  # on each side of a sentence, which is what most such models are trained for
_BATCH_PIECES = 1_024  # of the source, in a batch of CTranslate2
_BATCH_SENTENCES = 8  # in a batch of transformers
_LENGTH_GROWTH = 3  # a translation stops at this many times its batch's longest source


class NeuralEngine(ABC):
    """A model and its tokenizer, each named by a folder or by its name on the Hugging Face Hub.

    The `prefix` goes before each sentence, and a sentence gets as many candidates as the `beam` is
    wide. Several threads may share one.
    """

    extra: str  # dbics's extra for it, which is also the name of its package

    def __init__(self, model: str, tokenizer: str = "", prefix: str = "", beam: int = 4) -> None:
        if not find_spec(self.extra) or not find_spec("transformers"):
            raise DbicsError(f"this engine is not installed: add dbics's `{self.extra}` extra")
        from transformers import AutoTokenizer

        self._arguments = (str(model), str(tokenizer), prefix, beam)
        self._prefix = f"{prefix.rstrip()} " if prefix else ""
        self._beam = beam
        self._lock = Lock()  # a tokenizer of transformers changes its own state as it works
        try:
            self._model = self._load(str(model))
        except (OSError, RuntimeError, ValueError) as error:
            raise DbicsError(f"cannot load the engine {model}: {_first_line(error)}") from error
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(str(tokenizer or model))
        except (OSError, TypeError, ValueError) as error:
            raise DbicsError(
                f"{tokenizer or model} has no tokenizer: name one with --engine-tokenizer"
            ) from error

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the names alone: the process that receives them loads the model itself."""
        return type(self), self._arguments

    def __call__(self, sentences: list[str]) -> list[list[Candidate]]:
        """Each sentence's candidates, with their mean log probabilities."""
        if not sentences:
            return []
        prompts = [self._prefix + sentence for sentence in sentences]
        with self._lock:
            encoded = self._tokenizer(prompts, truncation=True, max_length=_MOST_PIECES)
        lists = self._search(encoded["input_ids"])
        with self._lock:
            return [[Candidate(self._text(ids), score) for ids, score in each] for each in lists]

    def _text(self, ids: list[int]) -> str:
        """The text of some pieces, with the spaces that the model gave it."""
        return self._tokenizer.decode(
            ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )

    @abstractmethod
    def _load(self, model: str) -> Any:
        """The model with this name."""

    @abstractmethod
    def _search(self, sources: list[list[int]]) -> list[list[tuple[list[int], float]]]:
        """For the piece ids of each source, those of its translations and their scores."""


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
            max_decoding_length=_longest_translation(sources),
        )
        with self._lock:
            as_ids = self._tokenizer.convert_tokens_to_ids
            return [
                list(zip(map(as_ids, result.hypotheses), result.scores, strict=True))
                for result in results
            ]


class TransformersEngine(NeuralEngine):
    """A sequence-to-sequence model of transformers. Its beam must be at least 2."""

    extra = "transformers"

    def _load(self, model: str) -> Any:
        """The model, on a GPU if there is one."""
        from transformers import AutoModelForSeq2SeqLM

        from ...training.networks.devices import choose_device

        return AutoModelForSeq2SeqLM.from_pretrained(model).to(choose_device("auto"))

    def _search(self, sources: list[list[int]]) -> list[list[tuple[list[int], float]]]:
        """The beam search of transformers, a few sentences at a time."""
        import torch

        padding = self._tokenizer.pad_token_id
        lists = []
        for start in range(0, len(sources), _BATCH_SENTENCES):
            batch = sources[start : start + _BATCH_SENTENCES]
            rows = [torch.tensor(ids, device=self._model.device) for ids in batch]
            padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)
            output = self._model.generate(
                input_ids=padded,
                attention_mask=padded != padding,
                num_beams=self._beam,
                num_return_sequences=self._beam,
                do_sample=False,
                max_new_tokens=_longest_translation(batch),
                return_dict_in_generate=True,
                output_scores=True,
            )
            scores = output.sequences_scores.tolist()
            scored = list(zip(output.sequences.tolist(), scores, strict=True))
            firsts = range(0, len(scored), self._beam)
            lists += [scored[first : first + self._beam] for first in firsts]
        return lists


_ADAPTERS = {adapter.extra: adapter for adapter in (CTranslate2Engine, TransformersEngine)}


def load_engine(settings: EngineSettings) -> Engine | None:
    """The engine that a command's flags name, if they name one."""
    if not settings.engine:
        if settings != EngineSettings():
            raise DbicsError("--weights and the --engine-… flags need --engine")
        return None
    kind, _, model = settings.engine.partition(":")
    check_choice("kind of engine", kind, _ADAPTERS)
    if not model:
        raise DbicsError(f"name the engine's model too, as in --engine {kind}:MODEL")
    adapter = _ADAPTERS[kind]
    return adapter(model, settings.engine_tokenizer, settings.engine_prefix, settings.engine_beam)


def _longest_translation(sources: list[list[int]]) -> int:
    """The most pieces that a translation of these sources may have."""
    return min(_LENGTH_GROWTH * max(map(len, sources)), _MOST_PIECES)


def _first_line(error: Exception) -> str:
    """The first line of an error's message."""
    return str(error).partition("\n")[0]
