"""Plans the jobs that train and tune a recipe's systems, and translate its sets."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
from upath import UPath

from ... import etl
from ...schemas.protocols import Runner
from ...schemas.settings import TuneSettings
from ...scoring import decode, rescore, tune
from ...scoring.reports.choices import choose_translations
from ...scoring.system.system_files import SystemFiles
from .exporting import has_moses_escapes, remember_corpus
from .job_functions import train_model, tune_search
from .job_kinds import JobKind
from .plan import Plan, PlannedValue
from .recipe import SEARCH_TUNING_KEYS, Recipe
from .system_specs import SystemSpec
from .text_planning import PreparedSet, TextPlanner

_RESCORED_NBEST_SIZE = 300  # translations a sentence, unless the system sets `nbest_size`
_LIST_LIMITS = ("nbest_size", "beam_width")  # which only the second pass has
_SMALLEST_NBEST_SIZE = 2  # with 1, `decode` writes bare translations, without their links


class TuningRun(NamedTuple):
    """What comes of tuning a system with one seed, and translating a test set."""

    weights: dict[str, UPath]  # under "search" and "rescoring", for each that the system tunes
    nbest: UPath | None  # the test set's list
    choice: PlannedValue  # the `Choice` among that list's translations


class ExperimentPlanner:
    """Adds the jobs that a recipe needs to a plan. It runs none of them.

    Each method adds whatever its result depends on, and returns the paths that the result will
    have. Asking twice for the same thing gives the same jobs. A job's keywords are hashed into
    its name, so passing another keyword here makes finished experiments run that job again.
    """

    def __init__(self, recipe: Recipe, plan: Plan, runner: Runner | None, ranks: int) -> None:
        self.recipe = recipe
        self.plan = plan
        self._runner = runner
        self._ranks = ranks  # of DeepSpeed, or 0
        self._first_seed = recipe.tuning.get("seed", TuneSettings.seed)
        self.data = self._add_on_runner(
            JobKind.EXTRACT, "extract the corpus", etl.extract, **recipe.corpus
        )
        self._texts = TextPlanner(recipe, plan, runner, self.data)
        self.models: dict[str, UPath] = {}  # the folders of those that some system has needed
        self.tables: UPath | None = None  # the phrase tables, once some system has needed them

    def sentence_set(self, name: str) -> PreparedSet:
        """The files of a dev or test set, cut and parsed as the corpus was."""
        return self._texts.sentence_set(name)

    def tuning_runs(self, system_name: str, test_name: str) -> list[TuningRun]:
        """A system's runs on a test set, one for each seed. An untuned system repeats one run."""
        run_count = self.recipe.tuning["runs"]
        first_seed = self._first_seed
        if not self.recipe.systems[system_name].tune:
            return [self._tuning_run(system_name, test_name, first_seed)] * run_count
        seeds = range(first_seed, first_seed + run_count)
        return [self._tuning_run(system_name, test_name, seed) for seed in seeds]

    def model(self, name: str) -> UPath:
        """The folder of one of the recipe's models, which is trained unless it was given."""
        options = self.recipe.models[name]
        if "text" in options:
            texts = [self._texts.monolingual_text(name, text) for text in options["text"]]
            options = options | {"text": texts}
        if "like" in options:
            options = options | {"like": self.sentence_set(options["like"]).references[0]}
        if "folder" in options:
            self.models[name] = options["folder"]
        else:
            train = partial(train_model, self._runner, self._ranks)
            label = f"train {name}"
            self.models[name] = self.plan.add(
                JobKind.TRAIN, label, train, data=self.data, **options
            )
        return self.models[name]

    def phrase_tables(self) -> UPath:
        """The folder of the corpus's phrase tables."""
        self.tables = self._add_on_runner(
            JobKind.PHRASES,
            "phrases of the corpus",
            etl.phrases,
            data=self.data,
            **self.recipe.phrases,
        )
        return self.tables

    def search_models(self, system: SystemSpec) -> dict[str, UPath]:
        """The folders of the models in a system's search, by name."""
        return {name: self.model(name) for name in system.search or []}

    def system_files(self, system_name: str, dev_name: str) -> SystemFiles:
        """All that a system with a search translates with, as its first tuning run leaves it.

        It has no memory.
        """
        system = self.recipe.systems[system_name]
        weights = self._tuned_weights(system_name, dev_name, self._first_seed)
        list_size = system.limits.get("nbest_size", _RESCORED_NBEST_SIZE) if system.rescore else 1
        return SystemFiles(
            tables=self.phrase_tables(),
            search_models=self.search_models(system),
            search_weights=weights["search"],
            limits=system.limits | {"nbest_size": list_size},
            rescoring_models={name: self.model(name) for name in system.rescore},
            rescoring_weights=weights.get("rescoring"),
            memory=None,
            escapes=has_moses_escapes(self.recipe),
        )

    def memory(self, pairs: Iterable[pa.RecordBatch]) -> UPath:
        """The translation memory of the recipe's corpus, which has these MESSAGE_PAIRS."""
        remember = partial(remember_corpus, pairs, self._runner)
        return self.plan.add(JobKind.REMEMBER, "remember the corpus", remember, data=self.data)

    def _tuned_weights(self, system_name: str, dev_name: str, seed: int) -> dict[str, UPath]:
        """Tune a system's search and then its rescoring with one seed, as in `TuningRun`."""
        system = self.recipe.systems[system_name]
        run_name = f"{system_name}, seed {seed}"
        tune_options = self.recipe.tuning | {
            "runs": 1,
            "seed": seed,
            "reference": self.sentence_set(dev_name).references,
        }
        weights = {}
        if system.search is not None:
            weights["search"] = self._add_on_runner(
                JobKind.TUNE,
                f"tune the search of {run_name}, on {dev_name}",
                tune_search,
                **self._decoder_options(system, dev_name) | tune_options,
            )
        if system.tune and (system.rescore or system.search is None):
            for key in SEARCH_TUNING_KEYS:
                tune_options.pop(key, None)
            if system.search is not None:
                tune_options.pop("init", None)  # it has served the search
            dev_nbest = self._final_nbest(system, run_name, dev_name, weights.get("search"))
            weights["rescoring"] = self.plan.add(
                JobKind.TUNE,
                f"tune {run_name}, on {dev_name}",
                tune,
                nbest=dev_nbest,
                **tune_options,
            )
        return weights

    def _tuning_run(self, system_name: str, test_name: str, seed: int) -> TuningRun:
        """Tune a system with one seed, and translate a test set."""
        system = self.recipe.systems[system_name]
        run_name = f"{system_name}, seed {seed}"
        weights = self._tuned_weights(system_name, self.recipe.sets[test_name].dev, seed)
        if system.searches_graph:
            nbest: UPath | None = self._graph_nbest(system, run_name, test_name, weights)
        else:
            nbest = self._final_nbest(system, run_name, test_name, weights.get("search"))
        choice = self.plan.add_value(
            JobKind.CHOOSE,
            f"choose on {test_name} for {run_name}",
            choose_translations,
            nbest=nbest,
            weights=weights.get("rescoring"),
            sentence_count=self.recipe.sets[test_name].sentence_count,
        )
        return TuningRun(weights=weights, nbest=nbest, choice=choice)

    def _final_nbest(
        self, system: SystemSpec, run_name: str, set_name: str, search_weights: UPath | None
    ) -> UPath | None:
        """A system's n-best list for a set, decoded or given, with its rescoring features added."""
        prepared = self.sentence_set(set_name)
        if system.search is None:
            nbest = self.recipe.sets[set_name].nbest
        else:
            nbest_size = system.limits.get("nbest_size", _RESCORED_NBEST_SIZE)
            nbest = self._add_on_runner(
                JobKind.DECODE,
                f"decode {set_name} with {run_name}",
                decode,
                nbest_size=nbest_size if system.rescore else _SMALLEST_NBEST_SIZE,
                weights=search_weights,
                **self._decoder_options(system, set_name),
            )
        if not system.rescore:
            return nbest
        # The decoder reads the trees' words if there are any. Another one read the source text.
        list_is_of_source = system.search is None or not prepared.trees
        return self._add_on_runner(
            JobKind.RESCORE,
            f"rescore {set_name} for {run_name}",
            rescore,
            nbest=nbest,
            trees=prepared.trees,
            source=prepared.source if list_is_of_source else None,
            model=[self.model(name) for name in system.rescore],
            target_language=self.recipe.target_language,
            skip_fit_check=system.search is not None,  # the list was decoded from this source
        )

    def _graph_nbest(
        self, system: SystemSpec, run_name: str, set_name: str, weights: dict[str, UPath]
    ) -> UPath:
        """A system's best translations of a set, as its rescoring model finds them in the graph."""
        return self._add_on_runner(
            JobKind.DECODE,
            f"decode {set_name} in both passes with {run_name}",
            decode,
            nbest_size=_SMALLEST_NBEST_SIZE,
            beam_width=system.limits["beam_width"],
            weights=weights["search"],
            rescore=self.model(system.rescore[0]),
            rescoring_weights=weights["rescoring"],
            **self._decoder_options(system, set_name),
        )

    def _decoder_options(self, system: SystemSpec, set_name: str) -> dict[str, Any]:
        """The keywords that `tune` and `decode` share, for a system's search over a set."""
        limits = {key: value for key, value in system.limits.items() if key not in _LIST_LIMITS}
        return {
            "tables": self.phrase_tables(),
            "model": list(self.search_models(system).values()),
            **self.sentence_set(set_name).sentences,
            **limits,
        }

    def _add_on_runner(
        self, kind: JobKind, label: str, function: Callable[..., Any], **arguments: Any
    ) -> UPath:
        """Add a job that takes a runner. Where it runs is no part of the job's name."""
        return self.plan.add(kind, label, partial(function, runner=self._runner), **arguments)
