"""The command that finds the scripts for `spark-submit` and `deepspeed`."""

from typing import Annotated

import typer

from ..launching.scripts import SCRIPTS, script_path


def script(command: Annotated[str, typer.Argument(help=", ".join(SCRIPTS))]) -> None:
    """Print the path of a command's script for spark-submit or deepspeed."""
    print(script_path(command))
