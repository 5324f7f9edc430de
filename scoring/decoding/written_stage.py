"""`decode --detokenize` and `--recase`, for tables whose corpus the Unicode segmenter cut."""

from dataclasses import dataclass, replace

import pyarrow as pa
from upath import UPath

from ...etl.runtime.files.manifests import read_manifest
from ...etl.runtime.runners.text_blocks import text_batch
from ...etl.writing.morphology.unknown_words import Morphology
from ...etl.writing.orthography.orthography import Orthography
from ...etl.writing.segmentation.segmenter import Token, as_file_token, join_tokens
from ...schemas.manifest import NO_PARSER, Preprocessing
from ...schemas.sentences import Text, Trees
from ...schemas.settings import DecodeSettings
from ..system.finishing import WrittenFinisher
from ..system.source import SourceSentence, WrittenSource
from .rescored_search import RescoredSearch
from .source_input import LINE_COLUMN


@dataclass(frozen=True)
class WrittenStage:
    """The stage from sentences to a block of lines, which are finished as a translator's are."""

    search: RescoredSearch
    preparer: WrittenSource
    finisher: WrittenFinisher
    settings: DecodeSettings

    @classmethod
    def load(
        cls, search: RescoredSearch, tables: UPath, settings: DecodeSettings
    ) -> "WrittenStage":
        """The stage for a search, with the orthography and the morphology of its tables."""
        recorded = Preprocessing.of(read_manifest(tables, "tables"))
        parser = settings.parser if settings.raw and recorded.runs_parser else NO_PARSER
        preprocessing = replace(recorded, parser=parser, parser_model=settings.parser_model)
        preparer = WrittenSource(preprocessing, Morphology.load(tables))
        finisher = WrittenFinisher(Orthography.load(tables, recorded.target_language))
        return cls(search, preparer, finisher, settings)

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Translate a batch as `SourceInput.read` gives it."""
        sentences, trees = self._prepare(batch)
        results = self.search.translate(trees)
        translations = [result.translations[0] for result in results]
        finished = map(self.finisher.tokens, sentences, translations)
        return text_batch("".join(f"{self._line(tokens)}\n" for tokens in finished).encode())

    def _prepare(self, batch: pa.RecordBatch) -> tuple[list[SourceSentence], Trees]:
        """A batch's sentences and their trees: from its raw lines, or else from its tokens."""
        if self.settings.raw:
            sentences = self.preparer.split(batch[LINE_COLUMN].to_pylist())
            return sentences, self.preparer.parse(sentences)
        trees = Trees.from_arrow(batch)
        sentences = [self.preparer.from_words(words) for words in trees.words.to_lists()]
        words = Text.from_lists([sentence.words for sentence in sentences])
        return sentences, trees._replace(words=words)

    def _line(self, tokens: list[Token]) -> str:
        """A translation with as much of its case and spacing as the settings ask for."""
        if not self.settings.recase:
            tokens = [_without_case(token) for token in tokens]
        if self.settings.detokenize:
            return join_tokens(tokens)
        return " ".join(as_file_token(token.text) for token in tokens)


def _without_case(token: Token) -> Token:
    """A token in lower case, unless it is protected."""
    return token if token.is_protected else token._replace(text=token.text.lower())
