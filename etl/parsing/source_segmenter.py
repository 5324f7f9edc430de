"""Cuts and parses source text as written, with the Unicode segmenter and any parser."""

from collections.abc import Sequence

from ...schemas.manifest import Preprocessing
from ...schemas.sentences import Text, Trees
from ...schemas.settings import ParseSettings
from ..writing.segmentation.segmenter import Segmenter, Token, as_file_token
from .parser import Parser
from .pipelines import parser_language


def parse_settings_of(preprocessing: Preprocessing, raw: bool) -> ParseSettings:
    """The settings of the parser that a corpus was parsed with, unless its trees were given."""
    return ParseSettings(
        language=parser_language(preprocessing.parser, preprocessing.source_language),
        parser=preprocessing.parser,
        parser_model=preprocessing.parser_model,
        raw=raw,
    )


class SourceSegmenter:
    """Treats source sentences as a corpus's were treated. Several threads may share one.

    If the corpus had a parser, the parser's words are kept, since its trees rest on them.
    """

    def __init__(self, preprocessing: Preprocessing) -> None:
        self.segmenter = Segmenter(preprocessing.source_language)
        self._parser = None
        if preprocessing.runs_parser:
            self._parser = Parser(parse_settings_of(preprocessing, raw=True))

    def split(self, lines: Sequence[str]) -> list[list[Token]]:
        """The tokens of each line."""
        if self._parser is None:
            return [self.segmenter.split(line).tokens for line in lines]
        lines_with_words = zip(lines, self._parser.tokenise(lines), strict=True)
        return [self.segmenter.split(line, words).tokens for line, words in lines_with_words]

    def parse(self, sentences: Sequence[Sequence[Token]]) -> Trees:
        """The tree of each sentence, over the words models see. It is flat without a parser."""
        words = Text.from_lists([[token.word for token in tokens] for tokens in sentences])
        if self._parser is None:
            return Trees.from_words(words)
        written = [[as_file_token(token.text) for token in tokens] for tokens in sentences]
        return self._parser.parse_tokens(written)._replace(words=words)
