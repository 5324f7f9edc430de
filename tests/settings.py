"""Where tests and benchmarks find what the repository does not hold."""

import os
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


class MissingError(Exception):
    pass


def folder(variable):
    if not os.environ.get(variable):
        raise MissingError(f"{variable} is not set: see docs/development.md")
    return Path(os.environ[variable])


def data():
    return folder("DBICS_DATA")


def weblate_python():
    """The interpreter of the virtual environment that has Weblate."""
    return folder("DBICS_WEBLATE") / "bin/python"


def program(name):
    if not (found := shutil.which(name)):
        raise MissingError(f"{name} is not on the PATH: see docs/development.md")
    return found


def installed(name):
    """A program of this Python environment."""
    return str(Path(sys.executable).with_name(name))
