"""The errors that a user can act on. The command prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class DbicsError(Exception):
    """A request that dbics refuses or cannot finish. The message says why."""


class StoppedError(DbicsError):
    """A failure that is not the input's fault. The job's finished work is kept for a rerun."""


class InputError(DbicsError):
    """A fault at one line of one file.

    `reason` is the kind of fault, under which `--skip-bad` counts it. `detail` describes this one.
    """

    def __init__(self, path: str, line: int, reason: str, detail: str) -> None:
        super().__init__(path, line, reason, detail)  # so that it pickles out of a worker
        self.path = path
        self.line = line
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        """The message, which starts with the file and the line as a compiler's does."""
        return f"{self.path}:{self.line}: {self.reason}: {self.detail}"


def check_choice(what: str, name: str, choices: Iterable[str]) -> None:
    """Refuse a name that is not one of the choices, and suggest the nearest.

    `what` says in the message what kind of thing is named, such as "model".
    """
    choices = list(choices)
    if name not in choices:
        hint = suggestion(name, choices)
        raise DbicsError(f"unknown {what} {name!r}{hint}; choose from {', '.join(choices)}")


def suggestion(name: str, choices: Iterable[str]) -> str:
    """A hint for a misspelt name, such as " (did you mean lm?)", or "" if no choice is close."""
    matches = get_close_matches(name, choices, n=1)
    return f" (did you mean {matches[0]}?)" if matches else ""
