"""Plans the stages that measure an experiment's sets and translations for its report."""

from collections.abc import Callable
from functools import partial
from typing import Any

from upath import UPath

from ...scoring.evaluation.overlap import count_overlap
from ...scoring.reports.scores import score_runs
from .planning import ExperimentPlanner
from .stage_functions import compare_translations, write_json_result
from .stages import Stages

_SHOWN_CHANGES = 15  # of the greatest gains, and as many of the greatest losses


class ReportPlanner:
    """Adds the stages whose results the report shows, after those that `planner` adds for them."""

    def __init__(self, planner: ExperimentPlanner, stages: Stages) -> None:
        self._planner = planner
        self._recipe = planner.recipe
        self._stages = stages

    def overlap(self, set_name: str) -> UPath:
        """The JSON file that counts a set's sentences which the training corpus holds too."""
        prepared = self._planner.sets[set_name]
        return self._add_json(
            f"check {set_name} against the corpus",
            count_overlap,
            data=self._planner.data,
            references=prepared.references,
            **prepared.sentences,
        )

    def scores(self, system_name: str, test_name: str) -> UPath:
        """The JSON file with the metrics' statistics for each of a system's runs on a test set."""
        runs = self._planner.tuning_runs(system_name, test_name)
        return self._add_json(
            f"score {system_name} on {test_name}",
            score_runs,
            references=self._planner.sets[test_name].references,
            translations=[run.translations for run in runs],
            metrics=self._recipe.metrics,
            tokenize=self._recipe.tuning["tokenize"],
        )

    def changes(
        self, baseline_name: str, system_name: str, test_name: str, model_name: str
    ) -> UPath:
        """The JSON file with the sentences that a system changed most from the baseline.

        Their first runs are compared. The named model explains the changes, unless it is "".
        """
        baseline_run = self._planner.tuning_runs(baseline_name, test_name)[0]
        system_run = self._planner.tuning_runs(system_name, test_name)[0]
        prepared = self._planner.sets[test_name]
        return self._add_json(
            f"compare {system_name} with {baseline_name} on {test_name}",
            compare_translations,
            trees=prepared.trees,
            source=prepared.source,
            references=prepared.references,
            translations=[baseline_run.translations, system_run.translations],
            model=self._planner.model(model_name) if model_name else None,
            tokenize=self._recipe.tuning["tokenize"],
            language=self._recipe.target_language,
            most=_SHOWN_CHANGES,
        )

    def _add_json(self, label: str, function: Callable[..., Any], **arguments: Any) -> UPath:
        """Add a stage that stores what a function returns, as JSON."""
        return self._stages.add(label, partial(write_json_result, function), **arguments)
