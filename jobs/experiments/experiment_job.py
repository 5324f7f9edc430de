"""`experiment`: from a recipe to a report."""

import json
import logging
from collections.abc import Iterator
from os.path import relpath
from typing import Any

from upath import UPath

from ...etl.runtime.files.outputs import atomic_write
from ...etl.runtime.files.paths import PathLike, as_path, check_not_an_input, is_local
from ...schemas.errors import DbicsError
from ...schemas.protocols import Runner
from ...schemas.ragged import Ragged
from ...scoring.reports.charts import Chart, gain_charts, training_chart
from ...scoring.reports.report import FILES, PAGE, Changes, Report
from ...scoring.reports.scores import Scores
from ...scoring.reports.tables import Comparison, build_table
from ...scoring.sources import SourceSentences
from ...training.curve import load_curve
from .planning import Planner
from .recipe import Recipe, read_recipe
from .stages import STAGES, Stages
from .steps import check_ranks

log = logging.getLogger(__name__)

_MODELS, _SYSTEMS, _TABLES = "models", "systems", "tables"


def experiment(
    recipe: PathLike,
    *,
    out: PathLike,
    dry_run: bool = False,
    runner: Runner | None = None,
    deepspeed: int = 0,
) -> dict[str, Any]:
    """Run the stages that `out` lacks, and write the report. Returns what results.json holds.

    A dry run returns only the `stages`. `deepspeed` is a number of ranks for the neural models.
    """
    check_ranks(deepspeed)
    work = _Experiment(read_recipe(as_path(recipe)), as_path(out), runner, deepspeed)
    if dry_run:
        return {"stages": work.stages.summaries()}
    warnings = work.run()
    work.copy_out()
    results = work.report(warnings).write(work.out)
    log.info("the report is %s", work.out / PAGE)
    return results


class _Experiment:
    def __init__(self, recipe: Recipe, out: UPath, runner: Runner | None, ranks: int) -> None:
        self.recipe, self.out, self.stages = recipe, out, Stages(out)
        self._planner = planner = Planner(recipe, self.stages, runner, ranks)
        self._overlaps = {name: planner.overlap(name) for name in recipe.sets}
        tested = [(table, test) for table in recipe.comparisons for test in table.sets]
        self._scores = {
            (system, test): planner.scores(system, test)
            for table, test in tested
            for system in table.systems
        }
        pairs = [(t.systems[0], system, test) for t, test in tested for system in t.systems[1:]]
        named = [(*pair, self._explainer(*pair[:2])) for pair in pairs]
        self._changes = {each: planner.changes(*each) for each in named}
        for name in (*FILES, _MODELS, _SYSTEMS, _TABLES):
            if (out / name).exists() and not (out / STAGES).is_dir():
                raise DbicsError(f"{out / name} is not an experiment's: choose another folder")
            check_not_an_input(
                out / name, (path for path in self.stages.inputs if not path.is_dir())
            )

    def run(self) -> list[str]:
        """Gives the warnings, which are logged before any model trains."""
        self.stages.run(until=[*self._overlaps.values()][-1])
        warnings = []
        for name, path in self._overlaps.items():
            found = _load(path)
            if found["source"] or found["target"]:
                warnings.append(
                    f"Of the {found['sentences']} sentences of {name}, the training text holds the "
                    f"source of {found['source']} and a reference of {found['target']}."
                )
                log.warning(warnings[-1])
        self.stages.run()
        return warnings

    def copy_out(self) -> None:
        """Translations and weights under their systems' names, and links to models and tables."""
        for system, test in self._scores:
            for number, run in enumerate(self._planner.runs(system, test), 1):
                files = {f"{kind}.weights": path for kind, path in run.weights.items()}
                for suffix, path in (files | {"txt": run.translations}).items():
                    copy = self.out / _SYSTEMS / system / f"{test}.{number}.{suffix}"
                    with atomic_write(copy) as file:
                        file.write(path.read_bytes())
        links = {f"{_MODELS}/{name}": folder for name, folder in self._planner.models.items()}
        for name, folder in (links | {_TABLES: self._planner.tables}).items():
            if is_local(link := self.out / name) and folder and folder not in self.stages.inputs:
                link.parent.mkdir(exist_ok=True)
                link.unlink(missing_ok=True)
                link.symlink_to(relpath(folder.path, link.parent.path))

    def report(self, warnings: list[str]) -> Report:
        scores = {key: Scores.from_json(_load(path)) for key, path in self._scores.items()}
        comparisons, metrics = self.recipe.comparisons, self.recipe.metrics
        curves = {name: load_curve(folder) for name, folder in self._planner.models.items()}
        return Report(
            title=self.recipe.title,
            warnings=warnings,
            tables=[build_table(each, metrics, scores) for each in comparisons],
            signatures=sorted(
                {f"{m}: {each.signatures[m]}" for each in scores.values() for m in metrics}
            ),
            gains={each.title: list(self._gains(each, scores)) for each in comparisons},
            curves=[training_chart(name, curve) for name, curve in curves.items() if curve],
            changes=[
                Changes(test, baseline, system, model, _load(path))
                for (baseline, system, test, model), path in self._changes.items()
            ],
            stages=self.stages.summaries(),
        )

    def _gains(self, table: Comparison, scores: dict[tuple[str, str], Scores]) -> Iterator[Chart]:
        for test in table.sets if len(table.systems) > 1 else ():
            trees = SourceSentences.read(self._planner.sets[test].trees, None).table
            counts = {system: scores[system, test].bleu_statistics for system in table.systems}
            yield from gain_charts(test, Ragged.from_arrow(trees["heads"]), counts)

    def _explainer(self, baseline: str, system: str) -> str:
        """The last of the system's models that the baseline lacks."""
        theirs, own = (
            [*(each.search or []), *each.rescore]
            for each in map(self.recipe.systems.__getitem__, (baseline, system))
        )
        return next((name for name in reversed(own) if name not in theirs), "")


def _load(path: UPath) -> Any:
    return json.loads(path.read_bytes())
