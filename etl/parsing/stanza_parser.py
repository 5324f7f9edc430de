"""Stanza's neural pipeline, on a GPU if there is one."""

from functools import cached_property
from pathlib import Path
from typing import Any

from ...schemas.errors import DbicsError
from ...schemas.sentences import TokenAnalysis
from ...schemas.settings import ParseSettings

_SENTENCES_AT_ONCE = 250


class StanzaParser:
    def __init__(self, settings: ParseSettings, trees: bool) -> None:
        self._settings, self._processors = settings, _processors(trees)

    @staticmethod
    def prepare(settings: ParseSettings, trees: bool) -> bool:
        """Download the published model unless it is here. Says whether there is a GPU."""
        import stanza
        import torch

        if not settings.parser_model and not _downloaded(settings, _processors(trees)):
            try:
                stanza.download(settings.language, processors=_processors(trees), verbose=False)
            except (OSError, ValueError) as error:
                raise DbicsError(
                    f"Stanza's model for {settings.language!r} could not be downloaded; give its "
                    f"folder as --parser-model, or use --parser spacy: {error}"
                ) from error
        return torch.cuda.is_available()

    def tokenise(self, lines: list[str]) -> list[list[str]]:
        documents = self._tokeniser.bulk_process(lines)
        return [[word.text for word in document.iter_words()] for document in documents]

    def analyse(self, sentences: list[list[str]]) -> list[list[TokenAnalysis]]:
        """In batches of like length, since the longest sentence pads its whole batch."""
        order = sorted(range(len(sentences)), key=lambda at: len(sentences[at]))
        found = {}
        for start in range(0, len(order), _SENTENCES_AT_ONCE):
            batch = order[start : start + _SENTENCES_AT_ONCE]
            document = self._analyser([sentences[at] for at in batch])
            for at, sentence in zip(batch, document.sentences, strict=True):
                found[at] = [
                    TokenAnalysis(w.upos, w.xpos, w.head or 0, w.deprel) for w in sentence.words
                ]
        return [found[at] for at in range(len(sentences))]

    @cached_property
    def _tokeniser(self) -> Any:
        return self._pipeline("tokenize", tokenize_no_ssplit=True)  # Stanza adds mwt if it has one

    @cached_property
    def _analyser(self) -> Any:
        return self._pipeline(self._processors, tokenize_pretokenized=True)

    def _pipeline(self, processors: str, **options: bool) -> Any:
        import stanza

        language, folder = self._settings.language, _folder(self._settings)
        try:
            return stanza.Pipeline(
                language,
                folder,
                processors=processors,
                download_method=None,
                verbose=False,
                **options,
            )
        except (OSError, ValueError, KeyError) as error:
            raise DbicsError(f"no Stanza model for {language!r} in {folder}: {error}") from error


def _processors(trees: bool) -> str:
    return "tokenize,pos,lemma,depparse" if trees else "tokenize,pos"


def _folder(settings: ParseSettings) -> str:
    from stanza.resources.common import DEFAULT_MODEL_DIR

    return settings.parser_model or DEFAULT_MODEL_DIR


def _downloaded(settings: ParseSettings, processors: str) -> bool:
    from stanza.resources.common import get_language_resources, load_resources_json

    folder = Path(_folder(settings))
    if not (folder / "resources.json").is_file():
        return False
    resources = load_resources_json(str(folder))
    language = resources.get(settings.language, {}).get("alias", settings.language)
    known = get_language_resources(resources, language) is not None
    return known and all(any((folder / language / p).glob("*.pt")) for p in processors.split(","))
