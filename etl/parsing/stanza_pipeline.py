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
        options = {"tokenize_pretokenized": True}
        if trees and _lacks_lemmatiser(settings):
            options["lemma_use_identity"] = True  # the parser reads each word as its own lemma
        self._analyser = _load_processors(settings, _processors(trees), **options)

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
    from stanza.resources.common import download_resources_json

    if settings.parser_model or is_downloaded(settings, trees):
        return
    try:
        download_resources_json()
        processors = _processors(trees).split(",")
        if trees and _lacks_lemmatiser(settings):
            processors.remove("lemma")
        stanza.download(
            settings.language, processors=processors, download_json=False, verbose=False
        )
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
    """Whether the model folder holds, whole, every file that tagging and, if asked, parsing load.

    A stopped download leaves the models without the word vectors that they need.
    """
    from stanza.resources import common

    resources, language = _listed_language(settings)
    if language not in resources:
        return False
    packages = dict.fromkeys(_processors(trees).split(","), "default")
    models = common.maintain_processor_list(resources, language, None, packages)
    models = common.add_dependencies(resources, language, models)
    for processor, package in common.flatten_processor_list(models):
        if processor == "lemma" and _lacks_lemmatiser(settings):
            continue
        path = Path(model_folder(settings), language, processor, f"{package}.pt")
        listed = resources[language].get(processor, {}).get(package, {})
        checksums = [listed[key] for key in ("md5", "alternate_md5") if key in listed]
        if not path.is_file() or (checksums and common.get_md5(path) not in checksums):
            return False
    return True


def _lacks_lemmatiser(settings: ParseSettings) -> bool:
    """Whether Stanza lists the language without a model for lemmas, as it does Vietnamese."""
    resources, language = _listed_language(settings)
    if language not in resources:
        return False
    default_package = resources[language].get("packages", {}).get("default", {})
    return "lemma" not in resources[language] or default_package.get("lemma") == "identity"


def _listed_language(settings: ParseSettings) -> tuple[dict[str, Any], str]:
    """The model folder's list of models, and its name for the language. A cut list is empty."""
    from stanza.resources.common import load_resources_json

    try:
        resources = load_resources_json(model_folder(settings))
    except (FileNotFoundError, ValueError):
        resources = {}
    language = settings.language.lower()
    return resources, resources.get(language, {}).get("alias", language)
