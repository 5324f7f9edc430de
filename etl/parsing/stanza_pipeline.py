"""Stanza's neural tokeniser, tagger and parser, on a GPU if there is one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...schemas.errors import DbicsError
from ...schemas.sentences import TokenAnalysis
from ...schemas.settings import ParseSettings

_BATCH_SENTENCES = 250


class StanzaPipeline:
    """Stanza's loaded models. Without `trees` it only tags, and every word is a root.

    The tokeniser is loaded only if the settings say that the text is raw.
    """

    def __init__(self, settings: ParseSettings, trees: bool) -> None:
        self._tokeniser: Any = None
        if settings.raw:
            # Stanza adds its expander of multi-word tokens if the language has one.
            self._tokeniser = _load_processors(settings, "tokenize", tokenize_no_ssplit=True)
        self._analyser = _load_processors(settings, _processors(trees), tokenize_pretokenized=True)

    def tokenise(self, lines: Sequence[str]) -> list[list[str]]:
        """The tokens of each line of raw text."""
        documents = self._tokeniser.bulk_process(list(lines))
        return [[word.text for word in document.iter_words()] for document in documents]

    def analyse(self, sentences: Sequence[list[str]]) -> list[list[TokenAnalysis]]:
        """The tags, head and relation of every token of each sentence.

        Sentences of like length are batched together, since the longest pads its whole batch.
        """
        by_length = sorted(range(len(sentences)), key=lambda index: len(sentences[index]))
        analyses: list[list[TokenAnalysis]] = [[] for _ in sentences]
        for start in range(0, len(by_length), _BATCH_SENTENCES):
            batch = by_length[start : start + _BATCH_SENTENCES]
            document = self._analyser([sentences[index] for index in batch])
            for index, sentence in zip(batch, document.sentences, strict=True):
                analyses[index] = [_token_analysis(word) for word in sentence.words]
        return analyses


def download_stanza_model(settings: ParseSettings, trees: bool) -> None:
    """Download the language's published model, unless it is here or the settings name another."""
    import stanza

    processors = _processors(trees)
    if settings.parser_model or is_downloaded(settings, trees):
        return
    try:
        stanza.download(settings.language, processors=processors, verbose=False)
    except (OSError, ValueError) as error:
        raise DbicsError(
            f"Stanza's model for {settings.language!r} could not be downloaded; give its "
            f"folder as --parser-model, or use --parser spacy: {error}"
        ) from error


def _load_processors(settings: ParseSettings, processors: str, **options: bool) -> Any:
    """A `stanza.Pipeline` of these comma-separated processors, from models already on disk."""
    import stanza

    folder = model_folder(settings)
    try:
        return stanza.Pipeline(
            settings.language,
            folder,
            processors=processors,
            download_method=None,
            verbose=False,
            **options,
        )
    except (OSError, ValueError, KeyError) as error:
        raise DbicsError(
            f"no Stanza model for {settings.language!r} in {folder}: {error}"
        ) from error


def _token_analysis(word: Any) -> TokenAnalysis:
    """A Stanza word's analysis. A word that was tagged but not parsed becomes a root."""
    return TokenAnalysis(
        coarse_tag=word.upos, tag=word.xpos, head=word.head or 0, relation=word.deprel
    )


def _processors(trees: bool) -> str:
    """The processors that Stanza needs in order to parse, or without `trees` only to tag."""
    return "tokenize,pos,lemma,depparse" if trees else "tokenize,pos"


def model_folder(settings: ParseSettings) -> str:
    """The folder of Stanza's models: the one in the settings, or else Stanza's default."""
    from stanza.resources.common import DEFAULT_MODEL_DIR

    return settings.parser_model or DEFAULT_MODEL_DIR


def is_downloaded(settings: ParseSettings, trees: bool) -> bool:
    """Whether the model folder holds a model of the language for tagging and, if asked, parsing."""
    from stanza.resources.common import get_language_resources, load_resources_json

    folder = Path(model_folder(settings))
    if not (folder / "resources.json").is_file():
        return False
    resources = load_resources_json(str(folder))
    language = resources.get(settings.language, {}).get("alias", settings.language)
    if get_language_resources(resources, language) is None:
        return False
    processor_folders = [folder / language / name for name in _processors(trees).split(",")]
    return all(any(models.glob("*.pt")) for models in processor_folders)
