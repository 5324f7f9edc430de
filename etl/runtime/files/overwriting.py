"""The rule for outputs, and `overwrite`, by which a user sets it aside.

No job replaces or deletes what dbics did not make, what a person has changed, or what took long to
make. Whatever finds such a thing in its way calls `check_overwrite`. What the user said holds for
all that a job calls, so it is kept as the running job's scope, and is not handed down.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import wraps
from time import time
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec, TypeVar

from ....schemas.errors import StoppedError

if TYPE_CHECKING:
    from upath import UPath

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class InTheWayError(StoppedError):
    """Something that a job may not replace has the place of its output."""


class _JobScope(NamedTuple):
    """What the running job may replace."""

    overwrite: bool
    own_folders: tuple[UPath, ...]  # where it keeps unfinished work, which is nobody else's
    start_time: float | None  # of the work in the last of those, in seconds since the epoch


_OUTSIDE_ANY_JOB = _JobScope(overwrite=False, own_folders=(), start_time=None)
_scope = ContextVar("scope", default=_OUTSIDE_ANY_JOB)


def takes_overwrite(
    job: Callable[Arguments, Result], annotation: Any = bool
) -> Callable[Arguments, Result]:
    """A decorator that gives a job the keyword `overwrite`, which holds for those it calls too."""

    @wraps(job)
    def job_with_keyword(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        """Call the job in a scope that knows what the user said."""
        scope = _scope.get()
        overwrite = bool(keywords.pop("overwrite", False)) or scope.overwrite
        with _entered(scope._replace(overwrite=overwrite)):
            return job(*arguments, **keywords)

    signature = inspect.signature(job)
    keyword = inspect.Parameter(
        "overwrite", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=annotation
    )
    parameters = sorted([*signature.parameters.values(), keyword], key=lambda each: each.kind)
    vars(job_with_keyword)["__signature__"] = signature.replace(parameters=parameters)
    return job_with_keyword


def working_in(folder: UPath, start_time: float) -> AbstractContextManager[None]:
    """Let the block replace anything in a folder of the job's own, whose path must be resolved."""
    scope = _scope.get()
    own_folders = (*scope.own_folders, folder)
    return _entered(scope._replace(own_folders=own_folders, start_time=start_time))


def is_work(path: UPath) -> bool:
    """Whether a resolved path lies in a folder that the running job is `working_in`."""
    return any(folder in path.parents for folder in _scope.get().own_folders)


def seconds_worked() -> float:
    """The time since the running job's work was begun, or 0 if it keeps none."""
    start_time = _scope.get().start_time
    return 0 if start_time is None else time() - start_time


def may_overwrite(path: UPath) -> bool:
    """Whether the running job may replace a resolved path, whatever that holds."""
    return _scope.get().overwrite or is_work(path)


def check_overwrite(path: UPath, reason: str) -> None:
    """Refuse to replace a resolved path, unless the user said so. `reason` follows its name."""
    if not may_overwrite(path):
        raise InTheWayError(
            f"{path} {reason}: choose another output, or give --overwrite to replace it"
        )


@contextmanager
def _entered(scope: _JobScope) -> Iterator[None]:
    """Make a scope the running job's, for the block."""
    token = _scope.set(scope)
    try:
        yield
    finally:
        _scope.reset(token)
