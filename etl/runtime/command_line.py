"""What the `dbics` command and the launch scripts share: flags, logging, signals and errors.

Nothing here loads NumPy, Arrow or Numba, so that `--help` is quick.
"""

import inspect
import json
import logging
import os
import signal
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import MISSING, Field, fields
from functools import wraps
from io import TextIOWrapper
from types import FrameType
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer
from typer.core import TyperCommand, TyperOption

from ...schemas.errors import DbicsError, check_choice
from ...schemas.manifest import Manifest
from ...schemas.settings import Settings
from .files.overwriting import takes_overwrite
from .garbage import collect_garbage_rarely

if TYPE_CHECKING:
    from ...schemas.protocols import Runner

Command = Callable[..., None]

RunnerFlag = Annotated[str, typer.Option("--runner", help="Where it runs.", metavar="local|spark")]
_OverwriteFlag = Annotated[
    bool,
    typer.Option("--overwrite", help="Replace an output even if it is yours, edited or costly."),
]

_SIGNAL_STATUS_BASE = 128  # shells report a signal's victim with this status plus its number


def new_app() -> typer.Typer:
    """An application without commands, which prints plain help and plain tracebacks."""
    return typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def add_command(app: typer.Typer, command: Command) -> None:
    """Add a command to an application. One that has `--out` gains `--overwrite`."""
    if "out" in inspect.signature(command).parameters:
        command = takes_overwrite(command, _OverwriteFlag)
    app.command(cls=_EachFlagOnce)(command)


def run_app(
    app: typer.Typer,
    arguments: Sequence[str] | None,
    program: str,
    defaults: dict[str, Any] | None = None,
) -> None:
    """Run an application on the arguments, or on `sys.argv`, and exit the process.

    Results go to standard output as UTF-8. Progress goes to standard error, and so does an error
    that the user can act on, as one line without a traceback. `program` is the name in the help.
    `defaults` replace the flags' own: by flag, or by command and then flag if there are several.
    """
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="surrogateescape")
    _log_to_standard_error()
    signal.signal(signal.SIGTERM, _exit_on_signal)
    # Arrow reads this when it loads. Its own allocator holds on to about 80 MB more, for no speed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    collect_garbage_rarely()
    try:
        app(arguments, prog_name=program, default_map=defaults)
    except DbicsError as error:
        sys.exit(f"dbics: {error}")
    except OSError as error:
        sys.exit(f"dbics: {error.filename or 'error'}: {error.strerror or error}")
    except MemoryError as error:
        sys.exit(f"dbics: out of memory: {error}")
    except ImportError as error:  # which is how a library fails that has no room to be mapped
        sys.exit(
            f"dbics: a package could not be loaded; is memory short, or is it missing? {error}"
        )


def file_flag(help_text: str, *names: str) -> Any:
    """A flag that names a file. Its value stays a string, since it may be a URL.

    `names` are its spellings, if the parameter's own name will not do.
    """
    return typer.Option(*names, help=help_text, metavar="FILE", show_default=False)


def folder_flag(help_text: str) -> Any:
    """A flag that names a folder. Its value stays a string, since it may be a URL."""
    return typer.Option(help=help_text, metavar="DIR", show_default=False)


def runner_named(name: str) -> "Runner | None":
    """The runner that `--runner` asks for.

    `local` gives None, so that the job can fit a `LocalRunner` to its work and to the machine.
    """
    check_choice("runner", name, ("local", "spark"))
    if name == "local":
        return None
    from .runners.spark import SparkRunner

    return SparkRunner()


def print_counts(manifest: Manifest) -> None:
    """Print what a job counted, as one line of JSON."""
    print(json.dumps(manifest.counts, sort_keys=True))


def with_settings(*classes: type[Settings]) -> Callable[[Command], Command]:
    """A decorator that gives a command a flag for each field of these settings classes.

    Only the flags that the user sets reach the command's `**settings`, so the job's own defaults
    hold for the rest. Of two fields with one name, the later class's gives the help.
    """
    return lambda command: _add_setting_flags(command, classes)


def _add_setting_flags(command: Command, classes: Sequence[type[Settings]]) -> Command:
    """Wrap a command so that Typer sees a parameter for each field in place of `**settings`."""
    signature = inspect.signature(command)
    declared = [
        parameter
        for parameter in signature.parameters.values()
        if parameter.kind != parameter.VAR_KEYWORD
    ]
    added = {}
    for settings_class in classes:
        for field in fields(settings_class):
            if field.name not in signature.parameters:
                added[field.name] = _setting_parameter(field)

    @wraps(command)
    def without_unset_flags(**values: Any) -> None:
        """Call the command without the added flags that the user did not give."""
        for name in added:
            if values[name] is None:
                del values[name]
        command(**values)

    parameters = [*declared, *added.values()]
    vars(without_unset_flags)["__signature__"] = signature.replace(parameters=parameters)
    return without_unset_flags


def _setting_parameter(field: Field[Any]) -> inspect.Parameter:
    """The parameter from which Typer makes a setting's flag. It is None unless that is given."""
    help_text = field.metadata["about"]
    allowed = field.metadata["allowed"]
    if field.type is str and allowed:
        help_text += f" One of: {', '.join(allowed)}."
    if field.default not in ("", False, MISSING):
        help_text += f" Default: {field.default}."
    value_type: Any = field.type
    # Typer gives a switch a negative form too, which one that is negative already must not get.
    names = [f"--{field.name.replace('_', '-')}"] if field.name.startswith("no_") else []
    flag = typer.Option(
        *names, help=help_text, metavar=field.metadata.get("metavar"), show_default=False
    )
    annotation = Annotated[value_type | None, flag]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


class _EachFlagOnce(TyperCommand):
    """A command that refuses a second use of a flag that does not repeat. Typer takes the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Count the uses of each flag, and then parse as usual."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for flag, uses in Counter(given).items():
            if uses > 1 and isinstance(flag, TyperOption) and not flag.multiple:
                names = " or ".join([*flag.opts, *flag.secondary_opts])
                raise DbicsError(f"{names} is given {uses} times, and does not repeat")
        return super().parse_args(ctx, args)


class _ProgressFormatter(logging.Formatter):
    """Formats the log for a user who watches a job."""

    def format(self, record: logging.LogRecord) -> str:
        """The time of day and the message, marked if it is a warning."""
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        return f"{self.formatTime(record, '%H:%M:%S')} {prefix}{record.getMessage()}"


def _log_to_standard_error() -> None:
    """Send dbics's progress to standard error, whatever other packages do to the root logger."""
    handler = logging.StreamHandler()
    handler.setFormatter(_ProgressFormatter())
    log = logging.getLogger("dbics")
    log.handlers = [handler]
    log.propagate = False
    log.setLevel(logging.INFO)


def _exit_on_signal(number: int, frame: FrameType | None) -> None:
    """Turn a signal into `SystemExit`, so that half-written files are removed on the way out."""
    sys.exit(_SIGNAL_STATUS_BASE + number)
