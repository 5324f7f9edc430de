"""Flags that several commands share, and flags made from a job's settings."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...schemas.errors import check_choice
from ...schemas.settings import Settings

if TYPE_CHECKING:
    from ...schemas.protocols import Runner

Command = Callable[..., None]


def path(about: str, *names: str, kind: str = "FILE") -> Any:
    """Paths stay strings, since they may be URLs."""
    return typer.Option(*names, help=about, metavar=kind, show_default=False)


RunnerName = Annotated[str, typer.Option("--runner", help="Where it runs.", metavar="local|spark")]
# Lets a repeating flag take several values at once, as a shell pattern gives them.
More = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")]


def runner_named(name: str) -> "Runner | None":
    """None leaves it to the job to fit the local runner to the machine."""
    from ...etl import SparkRunner

    check_choice("runner", name, ("local", "spark"))
    return SparkRunner() if name == "spark" else None


def with_settings(*classes: type[Settings]) -> Callable[[Command], Command]:
    """Give a command a flag for each field. Those that the user sets reach its `**settings`."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        added = {flag.name: flag for settings in classes for flag in _flags(settings)}
        added = {name: flag for name, flag in added.items() if name not in signature.parameters}

        @wraps(command)
        def run(**values: Any) -> None:
            command(**{k: v for k, v in values.items() if k not in added or v is not None})

        vars(run)["__signature__"] = signature.replace(parameters=[*own, *added.values()])
        return run

    return decorate


def _flags(settings: type[Settings]) -> Iterator[inspect.Parameter]:
    for option in fields(settings):
        about, allowed = option.metadata["about"], option.metadata["allowed"]
        if option.type is str and allowed:
            about += f" One of: {', '.join(allowed)}."
        if option.default not in ("", False):
            about += f" Default: {option.default}."
        kind: Any = option.type
        flag = Annotated[kind | None, typer.Option(help=about, show_default=False)]
        yield inspect.Parameter(
            option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag
        )
