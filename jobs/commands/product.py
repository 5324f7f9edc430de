"""The commands that are about dbics itself."""

from typing import Annotated

import typer

from ..scripts import SCRIPTS, script_path
from .flags import path


def demo(out: Annotated[str, path("Where its files go.", kind="DIR")] = "demo") -> None:
    """Run the whole main job on a small generated corpus."""
    from ...scoring.evaluate_job import as_table
    from ..demonstration.demo_job import demo as run_demo

    baseline, system = results = run_demo(out=out)
    gain = system.scores["BLEU"].value - baseline.scores["BLEU"].value
    print(f"{as_table(results)}\n\nThe tree gains {gain:+.2f} BLEU on this generated corpus.")
    print(f"Open {out}/report.html to see why.")


def script(command: Annotated[str, typer.Argument(help=", ".join(SCRIPTS))]) -> None:
    """Print the path of a command's script for spark-submit or deepspeed."""
    print(script_path(command))
