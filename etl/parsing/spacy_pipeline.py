"""spaCy's tokeniser, tagger and parser: the fast choice."""

from collections.abc import Sequence
from typing import Any

from ...schemas.errors import DbicsError
from ...schemas.sentences import TokenAnalysis
from ...schemas.settings import ParseSettings

_WEB_LANGUAGES = ("en", "zh")  # the other languages' small pipelines are named core_news_sm
_UNUSED_COMPONENTS = ("ner", "lemmatizer", "senter")
_BATCH_SENTENCES = 256


class SpacyPipeline:
    """A loaded spaCy pipeline. Without `trees` it only tags, and every word is a root."""

    def __init__(self, settings: ParseSettings, trees: bool) -> None:
        import spacy

        name = settings.parser_model or default_pipeline_name(settings.language)
        excluded = list(_UNUSED_COMPONENTS)
        if not trees:
            excluded.append("parser")
        try:
            self._nlp = spacy.load(name, exclude=excluded)
        except (OSError, ImportError) as error:
            raise DbicsError(
                f"spaCy cannot load {name}; install it with `python -m spacy download`, or give "
                f"its folder as --parser-model: {error}"
            ) from error
        if trees and not self._nlp.has_pipe("parser"):
            raise DbicsError(f"the spaCy pipeline {name} has no parser")

    def tokenise(self, lines: Sequence[str]) -> list[list[str]]:
        """The tokens of each line of raw text."""
        return [[token.text for token in self._nlp.tokenizer(line)] for line in lines]

    def analyse(self, sentences: Sequence[list[str]]) -> list[list[TokenAnalysis]]:
        """The tags, head and relation of every token of each sentence."""
        documents = (self._as_document(words) for words in sentences)
        analysed = self._nlp.pipe(documents, batch_size=_BATCH_SENTENCES)
        return [[_token_analysis(token) for token in document] for document in analysed]

    def _as_document(self, words: list[str]) -> Any:
        """The words as a spaCy document, marked as a single sentence so that it gets one root."""
        from spacy.tokens import Doc

        return Doc(
            self._nlp.vocab, words, sent_starts=[position == 0 for position in range(len(words))]
        )


def default_pipeline_name(language: str) -> str:
    """The name of the smallest pipeline that spaCy publishes for a language."""
    genre = "web" if language in _WEB_LANGUAGES else "news"
    return f"{language}_core_{genre}_sm"


def _token_analysis(token: Any) -> TokenAnalysis:
    """A spaCy token's analysis in CoNLL-U's terms. In spaCy a root is its own head."""
    is_root = token.head.i == token.i
    head = 0 if is_root else token.head.i + 1
    return TokenAnalysis(coarse_tag=token.pos_, tag=token.tag_, head=head, relation=token.dep_)
