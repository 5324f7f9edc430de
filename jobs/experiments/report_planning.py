"""Plans the jobs that measure an experiment's sets and translations for its report."""

from ...scoring.evaluation.overlap import count_overlap
from ...scoring.reports.changes import find_changes
from ...scoring.reports.scores import score_runs
from .job_kinds import JobKind
from .plan import PlannedValue
from .planning import ExperimentPlanner

_SHOWN_CHANGES = 15  # of the greatest gains, and as many of the greatest losses


def plan_overlap(planner: ExperimentPlanner, set_name: str) -> PlannedValue:
    """The counts of a set's sentences that the training corpus holds too."""
    prepared = planner.sentence_set(set_name)
    return planner.plan.add_value(
        JobKind.CHECK,
        f"check {set_name} against the corpus",
        count_overlap,
        data=planner.data,
        references=prepared.references,
        **prepared.sentences,
    )


def plan_scores(planner: ExperimentPlanner, system_name: str, test_name: str) -> PlannedValue:
    """The metrics' statistics for each of a system's runs on a test set."""
    runs = planner.tuning_runs(system_name, test_name)
    return planner.plan.add_value(
        JobKind.SCORE,
        f"score {system_name} on {test_name}",
        score_runs,
        references=planner.sentence_set(test_name).references,
        choices=[run.choice for run in runs],
        metrics=planner.recipe.metrics,
        tokenize=planner.recipe.tuning["tokenize"],
    )


def plan_changes(
    planner: ExperimentPlanner, baseline_name: str, system_name: str, test_name: str
) -> PlannedValue:
    """The sentences that a system changed most from the baseline, in the first run of each."""
    runs = [planner.tuning_runs(name, test_name)[0] for name in (baseline_name, system_name)]
    systems = planner.recipe.systems
    model_name = systems[system_name].last_model_beyond(systems[baseline_name])
    prepared = planner.sentence_set(test_name)
    return planner.plan.add_value(
        JobKind.COMPARE,
        f"compare {system_name} with {baseline_name} on {test_name}",
        find_changes,
        trees=prepared.trees,
        source=prepared.source,
        references=prepared.references,
        choices=[run.choice for run in runs],
        lists=[run.nbest for run in runs],
        model=planner.model(model_name) if model_name else None,
        tokenize=planner.recipe.tuning["tokenize"],
        language=planner.recipe.target_language,
        most=_SHOWN_CHANGES,
    )
