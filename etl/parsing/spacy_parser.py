"""A spaCy pipeline: the fast choice."""

from ...schemas.errors import DbicsError
from ...schemas.sentences import TokenAnalysis
from ...schemas.settings import ParseSettings

_WEB_MODELS = ("en", "zh")  # the other languages' small pipelines are named core_news_sm


class SpacyParser:
    def __init__(self, settings: ParseSettings, trees: bool) -> None:
        import spacy

        genre = "web" if settings.language in _WEB_MODELS else "news"
        name = settings.parser_model or f"{settings.language}_core_{genre}_sm"
        unused = ["ner", "lemmatizer", "senter", *([] if trees else ["parser"])]
        try:
            self._pipeline = spacy.load(name, exclude=unused)
        except (OSError, ImportError) as error:
            raise DbicsError(
                f"spaCy cannot load {name}; install it with `python -m spacy download`, or give "
                f"its folder as --parser-model: {error}"
            ) from error
        if trees and not self._pipeline.has_pipe("parser"):
            raise DbicsError(f"the spaCy pipeline {name} has no parser")

    def tokenise(self, lines: list[str]) -> list[list[str]]:
        return [[token.text for token in self._pipeline.tokenizer(line)] for line in lines]

    def analyse(self, sentences: list[list[str]]) -> list[list[TokenAnalysis]]:
        """Each is marked as one sentence, so that it gets one root."""
        from spacy.tokens import Doc

        documents = (
            Doc(self._pipeline.vocab, words, sent_starts=[at == 0 for at in range(len(words))])
            for words in sentences
        )
        return [
            [
                TokenAnalysis(t.pos_, t.tag_, 0 if t.head.i == t.i else t.head.i + 1, t.dep_)
                for t in document
            ]
            for document in self._pipeline.pipe(documents, batch_size=256)
        ]
