"""Lets a package import each of its public names only when the name is first used.

`dbics --help` imports the packages that hold its commands, and would be slow if that loaded NumPy,
Arrow and Numba.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class LazyExports:
    """A package's public names, and the module that defines each.

    A package sets its `__getattr__` and `__dir__` to `load` and `names`, as PEP 562 allows. Type
    checkers do not follow those, so it also imports the names under `TYPE_CHECKING`.
    """

    package: str
    modules: Mapping[str, str]  # by public name, each relative to the package

    def load(self, name: str) -> Any:
        """Import the module that defines a public name, and return what the name stands for."""
        if name not in self.modules:
            raise AttributeError(f"module {self.package!r} has no attribute {name!r}")
        return getattr(import_module(self.modules[name], self.package), name)

    def names(self) -> list[str]:
        """All the package's attributes, loaded or not."""
        return [*vars(import_module(self.package)), *self.modules]
