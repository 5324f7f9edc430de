"""The name of the step that a job is in, by which a runner labels the work that it is given."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_step = ContextVar("step", default="")


def current_step() -> str:
    """The name of the innermost step that is running, or "" outside any."""
    return _step.get()


@contextmanager
def in_step(name: str) -> Iterator[None]:
    """Make this the name of the current step, for the block."""
    token = _step.set(name)
    try:
        yield
    finally:
        _step.reset(token)
