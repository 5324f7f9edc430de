"""The tokenizers that cut text into a neural model's pieces, and join pieces into text."""

import json
from pathlib import Path
from threading import Lock
from typing import Protocol, cast

from ....schemas.errors import DbicsError
from .language_tokens import LanguageMarks, has_target_token

_FEWEST_PIECES = 10  # of text, in a tokenizer that was not made from nothing
_END = "</s>"
_UNKNOWN = "<unk>"
_SPACE = "▁"


class Subwords(Protocol):
    """A model's tokenizer. Several threads may share one."""

    vocabulary: set[str]

    def cut(self, text: str, marks: LanguageMarks) -> list[str]:
        """A source's pieces, with all the special ones that the model expects."""

    def join(self, pieces: list[str]) -> str:
        """The text of a translation's pieces, with the spaces that the model gave it."""


class HuggingFaceSubwords:
    """A tokenizer of transformers, by its folder or by its name on the Hugging Face Hub."""

    def __init__(self, name: str) -> None:
        from transformers import AutoTokenizer

        refusal = DbicsError(f"{name} has no tokenizer: name one with --engine-tokenizer")
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(name)
        except (AttributeError, ImportError, OSError, TypeError, ValueError) as error:
            raise refusal from error
        pieces = set(self.tokenizer.get_vocab())
        # Without its files, transformers 5 makes a tokenizer that has only special pieces.
        if len(pieces.difference(self.tokenizer.all_special_tokens)) < _FEWEST_PIECES:
            raise refusal
        self.vocabulary = pieces.union(getattr(self.tokenizer, "lang_token_to_id", ()))  # M2M-100's
        self._lock = Lock()  # a tokenizer of transformers changes its own state as it works

    def encode(self, text: str, marks: LanguageMarks) -> list[int]:
        """A source's ids. The tokenizer is not told a language, so that all pairs can share it."""
        with self._lock:
            ids = self.tokenizer.encode(text, add_special_tokens=not marks.source_start)
        if not marks.source_start:
            return ids
        language, end = self.ids([marks.source_start, _END])
        if getattr(self.tokenizer, "legacy_behaviour", False):  # of early NLLB checkpoints
            return [*ids, end, language]
        return [language, *ids, end]

    def cut(self, text: str, marks: LanguageMarks) -> list[str]:
        """A source's pieces."""
        ids = self.encode(text, marks)
        with self._lock:
            return cast(list[str], self.tokenizer.convert_ids_to_tokens(ids))

    def join(self, pieces: list[str]) -> str:
        """The text of a translation's pieces."""
        return self.text(self.ids(pieces))

    def ids(self, pieces: list[str]) -> list[int]:
        """The ids of some pieces."""
        with self._lock:
            return cast(list[int], self.tokenizer.convert_tokens_to_ids(pieces))

    def text(self, ids: list[int]) -> str:
        """The text of a translation's ids."""
        with self._lock:
            text = self.tokenizer.decode(
                ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
            )
        return cast(str, text)


class OpusSubwords:
    """The two SentencePiece models of OPUS-MT, for a model that CTranslate2 converted."""

    def __init__(self, folder: Path, model: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        self._source = SentencePieceProcessor(model_file=str(folder / "source.spm"))
        self._target = SentencePieceProcessor(model_file=str(folder / "target.spm"))
        self.vocabulary = _source_vocabulary(model)
        # A model that came from Marian adds its own end, and one from transformers does not.
        config = model / "config.json"
        adds_end = not config.is_file() or json.loads(config.read_bytes()).get("add_source_eos")
        self._end = [] if adds_end else [_END]

    @staticmethod
    def is_in(folder: Path) -> bool:
        """Whether a folder has both models."""
        return (folder / "source.spm").is_file() and (folder / "target.spm").is_file()

    def cut(self, text: str, marks: LanguageMarks) -> list[str]:
        """A source's pieces. A language's token at its start is one."""
        first, _, rest = text.partition(" ")
        if has_target_token(first):
            return [first, *self._source.encode(rest, out_type=str), *self._end]
        return [*self._source.encode(text, out_type=str), *self._end]

    def join(self, pieces: list[str]) -> str:
        """The text of a translation's pieces, some of which only the source's model may have."""
        known = [piece for piece in pieces if piece != _UNKNOWN]
        return self._target.decode(known).replace(_SPACE, " ").strip()


def _source_vocabulary(model: Path) -> set[str]:
    """The pieces that a model of CTranslate2 reads. Its older converters wrote them as lines."""
    for path in sorted(model.glob("s*_vocabulary.*")):  # `shared` or `source`
        text = path.read_text(encoding="utf-8")
        return set(json.loads(text) if path.suffix == ".json" else text.split("\n"))
    return set()
