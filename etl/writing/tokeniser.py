"""Lines to plain tokens and their trees, as the flags of `parse` ask."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from ...schemas.errors import DbicsError
from ...schemas.manifest import NO_PARSER, UNICODE
from ...schemas.sentences import Text, Trees
from ...schemas.settings import ParseSettings
from ..parsing.conllu import as_trees
from ..parsing.parser import Parser
from ..parsing.pipelines import prepare_parser
from ..text.spelling import split_at_blanks
from .moses_segmenter import MosesSegmenter
from .segmentation.segmenter import Segmenter, without_blanks


@dataclass(frozen=True)
class Tokeniser:
    """Gives each line its tokens, and a dependency tree. Several threads may share one.

    Raw text is cut by the settings' parser, or without one by their segmenter. Other text is cut at
    its blanks. Without a parser, every word is a root.
    """

    settings: ParseSettings

    def __post_init__(self) -> None:
        """Refuse raw text of no language."""
        if self.settings.raw and not self.has_parser and not self.settings.language:
            raise DbicsError("tokenising needs the text's language, such as --language en")

    @classmethod
    def of_raw_text(cls, language: str, segmenter: str) -> Tokeniser:
        """The tokeniser that cuts by a segmenter, and has no parser."""
        return cls(
            ParseSettings(language=language, segmenter=segmenter, parser=NO_PARSER, raw=True)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the settings alone: the process that receives them loads the parser, once."""
        return _worker_tokeniser, (self.settings,)

    @property
    def has_parser(self) -> bool:
        """Whether the settings name a parser."""
        return self.settings.parser != NO_PARSER

    @cached_property
    def parser(self) -> Parser | None:
        """The parser, whose model is downloaded if need be, and loaded, when it is first used."""
        if not self.has_parser:
            return None
        prepare_parser(self.settings, trees=True)
        return Parser(self.settings, trees=True)

    def tokenise(self, lines: Sequence[str]) -> list[list[str]]:
        """The tokens of each line. None holds a space, and none gains an escape."""
        if not self.settings.raw:
            return [split_at_blanks(line) for line in lines]
        if self.parser:
            return self.parser.tokenise(lines)
        if self.settings.segmenter == UNICODE:
            segmented = map(Segmenter(self.settings.language).split, lines)
            return [[without_blanks(token.text) for token in line.tokens] for line in segmented]
        return list(map(MosesSegmenter(self.settings.language).split, lines))

    def parse(self, lines: Sequence[str]) -> Trees:
        """The tree of each line, as the `parse` job would write it. An empty line's is empty."""
        if self.parser is None:
            return self.parse_tokens(self.tokenise(lines))
        sentences, analyses = self.parser.analyse_lines(lines)
        return as_trees(sentences, analyses)

    def parse_tokens(self, sentences: Sequence[Sequence[str]]) -> Trees:
        """The tree of each tokenised sentence, whose words are its tokens just as they came."""
        if self.parser is None:
            return Trees.from_words(Text.from_lists(sentences))
        return as_trees(sentences, self.parser.analyse_tokens(sentences))


@cache
def _worker_tokeniser(settings: ParseSettings) -> Tokeniser:
    """This process's tokeniser for some settings."""
    return Tokeniser(settings)
