"""The commands that run a whole experiment: the demo's, or a recipe's."""

from typing import Annotated

import typer

from ...etl.runtime.command_line import RunnerFlag, folder_flag, runner_named

_EXPORT_HELP = "Also write this system as a folder for translate. It repeats."


def demo(out: Annotated[str, folder_flag("Where its files go.")] = "demo") -> None:
    """Run an experiment and build a translator, on a small generated corpus."""
    from ...scoring.evaluation.evaluate_job import format_scores
    from ...scoring.translator import Translator
    from ..demonstration import demo_job

    results = demo_job.demo(out=out)
    print(f"{format_scores(results)}\n\n{demo_job.MEANING}")
    print(f"Open {out}/report.html to see each choice.")
    folder = f"{out}/{demo_job.SYSTEM_FOLDER}"
    print(f"\nIt also built a translator from {out}/corpus/memory.tsv:")
    print(f"$ echo '{demo_job.NEW_SENTENCE}' | dbics translate --system {folder}")
    print(Translator(folder).translate(demo_job.NEW_SENTENCE))


def experiment(
    recipe: Annotated[str, typer.Argument(metavar="RECIPE.toml")],
    out: Annotated[str, folder_flag("Where the jobs' outputs and the report go.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the plan.")] = False,
    runner: RunnerFlag = "local",
    deepspeed: Annotated[int, typer.Option(help="Train on so many ranks.", metavar="N")] = 0,
    export: Annotated[list[str] | None, typer.Option(help=_EXPORT_HELP, metavar="SYSTEM")] = None,
) -> None:
    """Run a whole comparison, and write its report. A rerun does only what is new."""
    from ...etl.runtime.files.paths import as_path
    from ...scoring.reports.report import MARKDOWN
    from ..experiments import experiment_job

    job_runner = None if dry_run else runner_named(runner)  # a dry run need not start Spark
    results = experiment_job.experiment(
        recipe,
        out=out,
        dry_run=dry_run,
        runner=job_runner,
        deepspeed=deepspeed,
        export=export or (),
    )
    if dry_run:
        for job in results["stages"]:
            status = "to run" if job["seconds"] is None else "done  "
            print(status, job["label"])
    else:
        print((as_path(out) / MARKDOWN).read_bytes().decode(), end="")
