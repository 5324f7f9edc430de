"""The parser as an object: sentences in memory to their dependency trees."""

from collections.abc import Sequence
from typing import Any

from ...schemas.errors import DbicsError
from ...schemas.sentences import Text, Trees
from ...schemas.settings import ParseSettings
from .analyser import Analyser, split_at_blanks
from .conllu import as_trees
from .pipelines import prepare_parser
from .raw_lines import split_raw_lines


class Parser:
    """Gives one dependency tree for each sentence. Several threads may share one parser.

    The model is downloaded if need be, and loaded, when the parser is made. If the settings'
    parser is `none` there is no model: every word is a root, and a segmenter cuts raw text.
    """

    def __init__(self, settings: ParseSettings) -> None:
        self.settings = settings
        self._analyser: Analyser | None = None
        if settings.parser != "none":
            prepare_parser(settings, trees=True)
            self._analyser = Analyser(settings, trees=True)
        elif settings.raw and not settings.language:
            raise DbicsError("tokenising needs the text's language, such as --language en")

    def parse(self, lines: Sequence[str]) -> Trees:
        """The tree of each line, as the `parse` job would write it. An empty line's is empty.

        A line is tokenised if the settings say that it is raw, and split at blanks otherwise.
        """
        if self._analyser is None:
            return self.parse_tokens(self.tokenise(lines))
        sentences, analyses = self._analyser.analyse_lines(lines)
        return as_trees(sentences, analyses)

    def tokenise(self, lines: Sequence[str]) -> list[list[str]]:
        """The words that `parse` would give each line."""
        if not self.settings.raw:
            return [split_at_blanks(line) for line in lines]
        if self._analyser is not None:
            return self._analyser.tokenise(lines)
        return split_raw_lines(lines, self.settings)

    def parse_tokens(self, sentences: Sequence[Sequence[str]]) -> Trees:
        """The tree of each tokenised sentence, whose words are its tokens just as they came."""
        if self._analyser is None:
            return Trees.from_words(Text.from_lists(sentences))
        return as_trees(sentences, self._analyser.analyse_tokens(sentences))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the settings alone: the process that receives them loads the model itself."""
        return Parser, (self.settings,)
