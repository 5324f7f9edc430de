"""Plans the jobs that cut and parse a recipe's other texts as its corpus was."""

from functools import partial
from typing import Any, NamedTuple

from upath import UPath

from ...schemas.protocols import Runner
from ...schemas.settings import ParseSettings
from .job_kinds import JobKind
from .plan import Plan
from .recipe import Recipe
from .sentence_sets import SetText
from .text_files import write_lines, write_monolingual_text, write_reference, write_source

_PARSER_KEYS = ("language", "parser", "parser_model", "parse_length")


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
    """Adds the jobs that prepare dev sets, test sets and monolingual text to a plan.

    `data` is the output of the job that extracts the corpus.
    """

    def __init__(self, recipe: Recipe, plan: Plan, runner: Runner | None, data: UPath) -> None:
        self._recipe = recipe
        self._plan = plan
        self._runner = runner
        self._data = data

    def monolingual_text(self, model_name: str, text: UPath) -> UPath:
        """A model's monolingual text, in its words."""
        label = f"cut a text for {model_name}"
        return self._plan.add(
            JobKind.CUT, label, write_monolingual_text, data=self._data, text=text
        )

    def sentence_set(self, name: str) -> PreparedSet:
        """The files of a set, with raw text tokenised, and the source parsed if it needs trees."""
        sentence_set = self._recipe.sets[name]
        references = [self._text_file(name, text) for text in sentence_set.references]
        if sentence_set.raw:
            references = [self._cut_reference(name, file) for file in references]
        source = self._text_file(name, sentence_set.source) if sentence_set.source else None

        if sentence_set.trees:
            # A raw source's tokens would not be the trees' words.
            return PreparedSet(sentence_set.trees, None if sentence_set.raw else source, references)
        if self._recipe.has_trees:
            return PreparedSet(self._cut_source(name, source), source=None, references=references)
        if sentence_set.raw:
            source = self._cut_source(name, source)
        return PreparedSet(trees=None, source=source, references=references)

    def _cut_source(self, set_name: str, source: UPath | None) -> UPath:
        """A set's source as trees if the corpus has trees, and otherwise in tokens."""
        corpus = self._recipe.corpus
        reading: dict[str, Any] = {"raw": self._recipe.sets[set_name].raw}
        if "trees" in corpus:  # so its folder names no parser, and the recipe may
            reading["parser"] = ParseSettings.parser
            reading |= {key: corpus[key] for key in _PARSER_KEYS if key in corpus}
        elif "parse_length" in corpus:
            reading["parse_length"] = corpus["parse_length"]
        label = f"cut the source of {set_name}"
        write = partial(write_source, self._runner)
        return self._plan.add(JobKind.CUT, label, write, data=self._data, source=source, **reading)

    def _cut_reference(self, set_name: str, reference: UPath) -> UPath:
        """A raw reference in tokens."""
        return self._plan.add(
            JobKind.CUT,
            f"cut a reference of {set_name}",
            write_reference,
            data=self._data,
            reference=reference,
            language=self._recipe.target_language,
        )

    def _text_file(self, set_name: str, text: SetText) -> UPath:
        """A set's source or reference as the file of lines that `decode` and `tune` take."""
        if isinstance(text, list):
            return self._plan.add(
                JobKind.READ, f"read a text of {set_name}", write_lines, lines=text
            )
        return text
