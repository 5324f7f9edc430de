"""`experiment`: from a recipe to a report."""

import json
import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from upath import UPath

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
from .exporting import export_system
from .planning import ExperimentPlanner
from .recipe import Recipe, read_recipe
from .report_planning import ReportPlanner
from .results_folder import ResultsFolder
from .stages import Stages

log = logging.getLogger(__name__)

# What the output folder holds besides the report and the stages.
_EXPORTED_FOLDER = "exported"
_MODELS_FOLDER = "models"
_SYSTEMS_FOLDER = "systems"
_TABLES_LINK = "tables"

_SystemOnSet = tuple[str, str]  # the names of a system and of a test set


def experiment(
    recipe: PathLike,
    *,
    out: PathLike,
    dry_run: bool = False,
    runner: Runner | None = None,
    deepspeed: int = 0,
    export: str | Iterable[str] = (),
) -> dict[str, Any]:
    """Run those of a recipe's stages that `out` lacks, write the report, and return results.json.

    A dry run returns only the `stages`. `deepspeed` is a number of ranks for the neural models.
    Each system that `export` names becomes a system folder, `exported/NAME`.
    """
    check_ranks(deepspeed)
    planned = _Experiment(read_recipe(as_path(recipe)), as_path(out), runner, deepspeed)
    exports = planned.plan_exports([export] if isinstance(export, str) else list(export))
    planned.check_output()
    if dry_run:
        return {"stages": planned.stages.summaries()}
    warnings = planned.check_overlap()  # the user hears of it before any model trains
    planned.stages.run()
    contents = {name: path.read_bytes() for name, path in planned.system_files().items()}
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
    model: str  # the model that explains the differences, or "" if there is none


class _Experiment:
    """A recipe's planned stages, and what turns their outputs into the output folder's files."""

    def __init__(self, recipe: Recipe, out: UPath, runner: Runner | None, ranks: int) -> None:
        self.out = out
        self.stages = Stages(out)
        self.results_folder = ResultsFolder(out)
        self._recipe = recipe
        self._planner = ExperimentPlanner(recipe, self.stages, runner, ranks)
        self._report_planner = ReportPlanner(self._planner, self.stages)
        self._overlap_files = {name: self._report_planner.overlap(name) for name in recipe.sets}
        self._score_files = self._plan_scores()
        self._change_files = self._plan_changes()

    def plan_exports(self, names: list[str]) -> dict[str, SystemFiles]:
        """The files of each of these systems, with the corpus as its memory if that is text."""
        exports = {}
        for name in names:
            check_choice("system to export:", name, self._recipe.systems)
            if self._recipe.systems[name].search is None:
                raise DbicsError(f"{name} only rescores lists, so it cannot be exported")
            corpus = self._recipe.open_corpus()
            memory = self._planner.memory(corpus) if corpus else None
            exports[name] = replace(self._planner.system_files(name), memory=memory)
        return exports

    def check_output(self) -> None:
        """Refuse an output folder in which the experiment would replace a user's files."""
        input_files = [path for path in self.stages.inputs if not path.is_dir()]
        for name in (*FILES, _MODELS_FOLDER, _SYSTEMS_FOLDER, _TABLES_LINK):
            check_not_an_input(self.out / name, input_files)
        self.results_folder.check_files([*FILES, *self.system_files()])
        self.results_folder.check_links(self.linked_folders())

    def check_overlap(self) -> list[str]:
        """Run the stages that look for each set in the corpus, and log and return the warnings."""
        last_overlap_file = list(self._overlap_files.values())[-1]
        self.stages.run(until=last_overlap_file)
        warnings = []
        for name, file in self._overlap_files.items():
            overlap = _read_json(file)
            if overlap["source"] or overlap["target"]:
                warning = (
                    f"Of the {overlap['sentences']} sentences of {name}, the training text holds "
                    f"the source of {overlap['source']} and a reference of {overlap['target']}."
                )
                log.warning(warning)
                warnings.append(warning)
        return warnings

    def system_files(self) -> dict[str, UPath]:
        """Each run's translations and weights among the stages, by the path of their copy."""
        files = {}
        for system, test in self._score_files:
            for number, run in enumerate(self._planner.tuning_runs(system, test), 1):
                stem = f"{_SYSTEMS_FOLDER}/{system}/{test}.{number}"
                for purpose, weights in run.weights.items():
                    files[f"{stem}.{purpose}.weights"] = weights
                files[f"{stem}.txt"] = run.translations
        return files

    def linked_folders(self) -> dict[str, UPath]:
        """The models and the tables that the stages make, by the path of the link to each."""
        folders = {
            f"{_MODELS_FOLDER}/{name}": folder
            for name, folder in self._planner.models.items()
            if folder not in self.stages.inputs
        }
        if self._planner.tables:
            folders[_TABLES_LINK] = self._planner.tables
        return folders

    def report(self, warnings: list[str]) -> Report:
        """Gather the finished stages' results into the report."""
        comparisons = self._recipe.comparisons
        metrics = self._recipe.metrics
        scores = {
            system_on_set: RunScores.from_json(_read_json(file))
            for system_on_set, file in self._score_files.items()
        }
        signatures = set()
        for system_scores in scores.values():
            signatures |= {f"{metric}: {system_scores.signatures[metric]}" for metric in metrics}
        curves = {name: load_curve(folder) for name, folder in self._planner.models.items()}
        changes = [
            Changes(test, baseline, system, model, **_read_json(file))
            for (baseline, system, test, model), file in self._change_files.items()
        ]
        return Report(
            title=self._recipe.title,
            warnings=warnings,
            tables=[build_table(comparison, metrics, scores) for comparison in comparisons],
            signatures=sorted(signatures),
            gains={table.title: self._gain_charts(table, scores) for table in comparisons},
            curves=[training_chart(name, curve) for name, curve in curves.items() if curve],
            changes=changes,
            stages=self.stages.summaries(),
        )

    def _plan_scores(self) -> dict[_SystemOnSet, UPath]:
        """Plan the scoring of each table's systems on its sets, and return the scores' files."""
        files = {}
        for comparison in self._recipe.comparisons:
            for test in comparison.sets:
                for system in comparison.systems:
                    files[system, test] = self._report_planner.scores(system, test)
        return files

    def _plan_changes(self) -> dict[_Contrast, UPath]:
        """Plan the lists of what each system changed from its baseline, and return their files."""
        files = {}
        for comparison in self._recipe.comparisons:
            baseline, *systems = comparison.systems
            for test in comparison.sets:
                for system in systems:
                    model = self._explaining_model(baseline, system)
                    contrast = _Contrast(baseline=baseline, system=system, test=test, model=model)
                    files[contrast] = self._report_planner.changes(baseline, system, test, model)
        return files

    def _explaining_model(self, baseline: str, system: str) -> str:
        """The name of the last of a system's models that the baseline lacks, or "" if none."""
        baseline_models = self._recipe.systems[baseline].models
        for name in reversed(self._recipe.systems[system].models):
            if name not in baseline_models:
                return name
        return ""

    def _gain_charts(
        self, comparison: Comparison, scores: dict[_SystemOnSet, RunScores]
    ) -> list[Chart]:
        """The charts of a table's BLEU gains over its baseline, by kind of source sentence."""
        if len(comparison.systems) == 1:
            return []
        charts: list[Chart] = []
        for test in comparison.sets:
            prepared = self._planner.sets[test]
            sources = SourceSentences.read(
                prepared.trees, None if prepared.trees else prepared.source
            )
            heads = Ragged.from_arrow(sources.table["heads"])
            statistics = {
                system: scores[system, test].bleu_statistics for system in comparison.systems
            }
            charts += gain_charts(test, heads, statistics)
        return charts


def _read_json(path: UPath) -> Any:
    """The value that a JSON file holds."""
    return json.loads(path.read_bytes())
