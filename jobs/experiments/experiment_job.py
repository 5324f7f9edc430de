"""`experiment`: from a recipe to a report."""

import json
import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from upath import UPath

from ...etl.runtime.files.overwriting import takes_overwrite
from ...etl.runtime.files.paths import PathLike, as_path, check_not_an_input
from ...schemas.errors import DbicsError, check_choice
from ...schemas.protocols import Runner
from ...schemas.ragged import Ragged
from ...scoring.nbest.sources import SourceSentences
from ...scoring.reports.charts import Chart, gain_charts, training_chart
from ...scoring.reports.report import FILES, PAGE, RESULTS, Changes, Report
from ...scoring.reports.scores import RunScores
from ...scoring.reports.tables import Comparison, build_table
from ...scoring.system.system_files import SystemFiles
from ...training.trainer.loss_curve import load_curve
from ..launching.deepspeed_launch import check_ranks
from .exporting import MEMORY_BATCH_PAIRS, export_system
from .plan import Plan, PlannedValue
from .planning import ExperimentPlanner
from .recipe import Recipe, read_recipe
from .report_planning import plan_changes, plan_overlap, plan_scores
from .results_folder import ResultsFolder

log = logging.getLogger(__name__)

# What the output folder holds besides the report and the jobs.
_EXPORTED_FOLDER = "exported"
_MODELS_FOLDER = "models"
_SYSTEMS_FOLDER = "systems"
_TABLES_LINK = "tables"

_SystemOnSet = tuple[str, str]  # the names of a system and of a test set


@takes_overwrite
def experiment(
    recipe: PathLike,
    *,
    out: PathLike,
    dry_run: bool = False,
    runner: Runner | None = None,
    deepspeed: int = 0,
    export: str | Iterable[str] = (),
) -> dict[str, Any]:
    """Run those of a recipe's jobs that `out` lacks, write the report, and return results.json.

    A dry run returns only the jobs' summaries, under `stages`. `deepspeed` is a number of ranks
    for the neural models. Each system that `export` names becomes a folder, `exported/NAME`.
    """
    check_ranks(deepspeed)
    planned = _Experiment(read_recipe(as_path(recipe)), as_path(out), runner, deepspeed)
    exports = planned.plan_exports([export] if isinstance(export, str) else list(export))
    planned.check_output()
    if dry_run:
        return {"stages": planned.plan.summaries()}
    warnings = planned.check_overlap()  # the user hears of it before any model trains
    planned.plan.run(planned.plan.jobs)
    contents = {name: _as_bytes(output) for name, output in planned.run_outputs().items()}
    contents |= planned.report(warnings).files()
    planned.results_folder.write_files(contents)
    planned.results_folder.write_links(planned.linked_folders())
    for name, files in exports.items():
        export_system(files, planned.out / _EXPORTED_FOLDER / name)
    log.info("the report is %s", planned.out / PAGE)
    return json.loads(contents[RESULTS])


class _Contrast(NamedTuple):
    """A system set against its table's baseline on a test set, all by name."""

    baseline: str
    system: str
    test: str


class _Experiment:
    """A recipe's planned jobs, and what turns their outputs into the output folder's files."""

    def __init__(self, recipe: Recipe, out: UPath, runner: Runner | None, ranks: int) -> None:
        self.out = out
        self.plan = Plan(out)
        self.results_folder = ResultsFolder(out)
        self._recipe = recipe
        self._planner = ExperimentPlanner(recipe, self.plan, runner, ranks)
        self._overlaps = {name: plan_overlap(self._planner, name) for name in recipe.sets}
        self._scores = self._plan_scores()
        self._changes = self._plan_changes()

    def plan_exports(self, names: list[str]) -> dict[str, SystemFiles]:
        """The files of each of these systems, with the corpus as its memory if that is text.

        Each is tuned on the dev set of the recipe's first test set.
        """
        first_test = self._recipe.comparisons[0].sets[0]
        dev_name = self._recipe.sets[first_test].dev
        exports = {}
        for name in names:
            check_choice("system to export:", name, self._recipe.systems)
            if self._recipe.systems[name].search is None:
                raise DbicsError(f"{name} only rescores lists, so it cannot be exported")
            corpus = self._recipe.open_corpus()
            pairs = corpus.message_batches(MEMORY_BATCH_PAIRS) if corpus else None
            memory = self._planner.memory(pairs) if pairs else None
            exports[name] = replace(self._planner.system_files(name, dev_name), memory=memory)
        return exports

    def check_output(self) -> None:
        """Refuse an output folder in which the experiment would replace a user's files."""
        input_files = [path for path in self.plan.inputs if not path.is_dir()]
        for name in (*FILES, _MODELS_FOLDER, _SYSTEMS_FOLDER, _TABLES_LINK):
            check_not_an_input(self.out / name, input_files)
        self.results_folder.check_files([*FILES, *self.run_outputs()])
        self.results_folder.check_links(self.linked_folders())

    def check_overlap(self) -> list[str]:
        """Run the jobs that look for each set in the corpus, and log and return the warnings."""
        checkpoints = [overlap.checkpoint for overlap in self._overlaps.values()]
        self.plan.run(self.plan.jobs_for(checkpoints))
        warnings = []
        for name, planned in self._overlaps.items():
            overlap = planned.get()
            if overlap["source"] or overlap["target"]:
                warning = (
                    f"Of the {overlap['sentences']} sentences of {name}, the training text holds "
                    f"the source of {overlap['source']} and a reference of {overlap['target']}."
                )
                log.warning(warning)
                warnings.append(warning)
        return warnings

    def run_outputs(self) -> dict[str, UPath | PlannedValue]:
        """Each tuning run's weights and choice of translations, by the path of their copy."""
        outputs: dict[str, UPath | PlannedValue] = {}
        for system, test in self._scores:
            for number, run in enumerate(self._planner.tuning_runs(system, test), 1):
                stem = f"{_SYSTEMS_FOLDER}/{system}/{test}.{number}"
                for purpose, weights in run.weights.items():
                    outputs[f"{stem}.{purpose}.weights"] = weights
                outputs[f"{stem}.txt"] = run.choice
        return outputs

    def linked_folders(self) -> dict[str, UPath]:
        """The models and the tables that the jobs make, by the path of the link to each."""
        folders = {
            f"{_MODELS_FOLDER}/{name}": folder
            for name, folder in self._planner.models.items()
            if folder not in self.plan.inputs
        }
        if self._planner.tables:
            folders[_TABLES_LINK] = self._planner.tables
        return folders

    def report(self, warnings: list[str]) -> Report:
        """Gather the finished jobs' results into the report."""
        comparisons = self._recipe.comparisons
        metrics = self._recipe.metrics
        scores = {
            system_on_set: RunScores.from_json(planned.get())
            for system_on_set, planned in self._scores.items()
        }
        signatures = set()
        for system_scores in scores.values():
            signatures |= {f"{metric}: {system_scores.signatures[metric]}" for metric in metrics}
        curves = {name: load_curve(folder) for name, folder in self._planner.models.items()}
        systems = self._recipe.systems
        changes = []
        for (baseline, system, test), planned in self._changes.items():
            model = systems[system].last_model_beyond(systems[baseline])
            changes.append(Changes(test, baseline, system, model, **planned.get()))
        return Report(
            title=self._recipe.title,
            warnings=warnings,
            tables=[build_table(comparison, metrics, scores) for comparison in comparisons],
            signatures=sorted(signatures),
            gains={table.title: self._gain_charts(table, scores) for table in comparisons},
            curves=[training_chart(name, curve) for name, curve in curves.items() if curve],
            changes=changes,
            jobs=self.plan.summaries(),
        )

    def _plan_scores(self) -> dict[_SystemOnSet, PlannedValue]:
        """Plan the scoring of each table's systems on its sets."""
        scores = {}
        for comparison in self._recipe.comparisons:
            for test in comparison.sets:
                for system in comparison.systems:
                    scores[system, test] = plan_scores(self._planner, system, test)
        return scores

    def _plan_changes(self) -> dict[_Contrast, PlannedValue]:
        """Plan the lists of what each system changed from its baseline."""
        changes = {}
        for comparison in self._recipe.comparisons:
            baseline, *systems = comparison.systems
            for test in comparison.sets:
                for system in systems:
                    contrast = _Contrast(baseline=baseline, system=system, test=test)
                    changes[contrast] = plan_changes(self._planner, *contrast)
        return changes

    def _gain_charts(
        self, comparison: Comparison, scores: dict[_SystemOnSet, RunScores]
    ) -> list[Chart]:
        """The charts of a table's BLEU gains over its baseline, by kind of source sentence."""
        if len(comparison.systems) == 1:
            return []
        charts: list[Chart] = []
        for test in comparison.sets:
            prepared = self._planner.sentence_set(test)
            sources = SourceSentences.read(
                prepared.trees, None if prepared.trees else prepared.source
            )
            heads = Ragged.from_arrow(sources.table["heads"])
            statistics = {
                system: scores[system, test].bleu_statistics for system in comparison.systems
            }
            charts += gain_charts(test, heads, statistics)
        return charts


def _as_bytes(output: UPath | PlannedValue) -> bytes:
    """The contents of a tuning run's file: its weights, or its translations with a line each."""
    if isinstance(output, PlannedValue):
        return "".join(f"{line}\n" for line in output.get()["translations"]).encode()
    return output.read_bytes()
