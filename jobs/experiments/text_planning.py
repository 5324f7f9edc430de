"""Plans the stages that cut and parse a recipe's other texts as its corpus was."""

from dataclasses import fields
from functools import partial
from typing import NamedTuple

from upath import UPath

from ... import etl
from ...schemas.protocols import Runner
from ...schemas.settings import TagSettings
from .recipe import Recipe
from .sentence_sets import SetText
from .stage_functions import write_lines
from .stages import Stages
from .written_text import segment_reference, segment_source, segment_text


class PreparedSet(NamedTuple):
    """The files of a dev or test set, once it is tokenised and parsed."""

    trees: UPath | None  # None only if the experiment has no trees, and then there is a source
    source: UPath | None  # tokenised. Beside trees it is what another decoder read, maybe subwords
    references: list[UPath]

    @property
    def sentences(self) -> dict[str, UPath | None]:
        """The keywords that give a job the source words: the trees, or else the source text."""
        if self.trees:
            return {"trees": self.trees}
        return {"trees": None, "source": self.source}


class TextPlanner:
    """Adds the stages that prepare dev sets, test sets and monolingual text to a plan.

    `data` is the output of the stage that extracts the corpus.
    """

    def __init__(self, recipe: Recipe, stages: Stages, runner: Runner | None, data: UPath) -> None:
        self._recipe = recipe
        self._stages = stages
        self._runner = runner
        self._data = data
        self._target_language = recipe.target_language
        self._is_written = recipe.is_written

    def monolingual_text(self, model_name: str, text: UPath) -> UPath:
        """A model's monolingual text in its words. Only the Unicode segmenter takes it raw."""
        if not self._is_written:
            return text
        label = f"segment a text for {model_name}"
        return self._stages.add(label, segment_text, text=text, language=self._target_language)

    def sentence_set(self, name: str) -> PreparedSet:
        """The files of a set, with raw text tokenised, and the source parsed if it needs trees."""
        sentence_set = self._recipe.sets[name]
        corpus = self._recipe.corpus
        references = [self._text_file(name, text) for text in sentence_set.references]
        if sentence_set.raw and self._is_written and not sentence_set.trees:
            source_text = self._text_file(name, sentence_set.source or [])
            return self._segment_set(name, source_text, references)
        if sentence_set.raw:
            label = f"tokenize a reference of {name}"
            references = [
                self._tokenised(label, file, self._target_language) for file in references
            ]
        source = self._text_file(name, sentence_set.source) if sentence_set.source else None
        if sentence_set.trees:
            if sentence_set.raw:
                source = None  # its tokens are not the trees' words
            return PreparedSet(trees=sentence_set.trees, source=source, references=references)
        if not self._recipe.has_trees:
            if source and sentence_set.raw:
                label = f"tokenize the source of {name}"
                source = self._tokenised(label, source, corpus["language"])
            return PreparedSet(trees=None, source=source, references=references)
        parser_keys = [field.name for field in fields(TagSettings)]
        parser_options = {key: corpus[key] for key in parser_keys if key in corpus}
        parse = partial(etl.parse, runner=self._runner)
        trees = self._stages.add(
            f"parse {name}", parse, source=source, raw=sentence_set.raw, **parser_options
        )
        return PreparedSet(trees=trees, source=None, references=references)

    def _segment_set(self, name: str, source: UPath, references: list[UPath]) -> PreparedSet:
        """The files of a raw set, cut as the Unicode segmenter cut the corpus.

        The segmented source is a file of trees if the corpus has trees, and of tokens otherwise.
        """
        segmented = self._stages.add(
            f"segment the source of {name}", segment_source, data=self._data, source=source
        )
        label = f"segment a reference of {name}"
        references = [
            self._stages.add(
                label, segment_reference, reference=file, language=self._target_language
            )
            for file in references
        ]
        if self._recipe.has_trees:
            return PreparedSet(trees=segmented, source=None, references=references)
        return PreparedSet(trees=None, source=segmented, references=references)

    def _text_file(self, set_name: str, text: SetText) -> UPath:
        """A set's source or reference as a file with a sentence a line."""
        if isinstance(text, list):
            return self._stages.add(f"read a text of {set_name}", write_lines, lines=text)
        return text

    def _tokenised(self, label: str, text: UPath, language: str) -> UPath:
        """A raw text file in Moses's tokens."""
        tokenize = partial(etl.tokenize, runner=self._runner)
        return self._stages.add(label, tokenize, source=text, language=language)
