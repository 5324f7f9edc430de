"""A TOML file's tables, which refuse a wrong key or value at its line."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from upath import UPath

from ...etl.readers.blocks import read_lines
from ...etl.runtime.files.paths import as_path
from ...schemas.errors import DbicsError, InputError, check_choice, suggestion

_KINDS = {str: "text in quotes", int: "a whole number", bool: "true or false", dict: "a [table]"}


@dataclass(frozen=True)
class Section:
    file: UPath
    lines: list[str]
    trail: tuple[str, ...]  # the keys that lead to it
    values: dict[str, Any]

    @classmethod
    def read(cls, file: UPath) -> Section:
        lines = list(read_lines(file))
        try:
            values = tomllib.loads("\n".join(lines))
            repr(values)  # a later refusal must be able to quote them
        except tomllib.TOMLDecodeError as error:
            line = re.search(r"at line (\d+)", str(error))
            number = int(line[1]) if line else len(lines)
            raise InputError(str(file), number, "malformed TOML", str(error)) from error
        except (RecursionError, ValueError) as error:  # these come without a line
            raise DbicsError(f"{file}: a value nests too deeply or has too many digits") from error
        return cls(file, lines, (), values)

    @contextmanager
    def at(self, key: str = "") -> Iterator[None]:
        """A refusal inside the block is given the key's line."""
        try:
            yield
        except InputError:
            raise
        except DbicsError as error:
            trail = (*self.trail, key) if key else self.trail
            raise InputError(
                str(self.file), self._line(trail), ".".join(trail) or "recipe", str(error)
            ) from error

    def require(self, condition: object, message: str, key: str = "") -> None:
        with self.at(key):
            if not condition:
                raise DbicsError(message)

    def allow(self, keys: Iterable[str]) -> None:
        keys = list(keys)
        for key in self.values:
            with self.at(key):
                check_choice("key", key, keys)

    def others(self, *keys: str) -> dict[str, Any]:
        return {key: value for key, value in self.values.items() if key not in keys}

    def get(self, key: str, default: Any) -> Any:
        """A value of the default's type."""
        value = self.values.get(key, default)
        self.require(type(value) is type(default), f"expected {_KINDS[type(default)]}", key)
        return value

    def names(self, key: str, choices: Iterable[str] | None = None) -> list[str]:
        """One name or a list of them."""
        value = self.values.get(key, [])
        names = value if isinstance(value, list) else [value]
        self.require(all(isinstance(name, str) for name in names), "expected text in quotes", key)
        with self.at(key):
            for name in names if choices else ():
                check_choice("name", name, choices or ())
        return list(dict.fromkeys(names))

    def paths(self, key: str, folders: bool = False) -> list[UPath]:
        """They must exist. A relative one starts at the file's folder, and $NAME is a variable."""
        with self.at(key):
            found = [self._existing(os.path.expandvars(name)) for name in self.names(key)]
        for path in found:
            kind = "folder" if folders else "file"
            self.require(path.is_dir() == folders, f"{path} is not a {kind}", key)
        return found

    def path(self, key: str, folder: bool = False) -> UPath | None:
        self.get(key, "")
        return next(iter(self.paths(key, folder)), None)

    def child(self, key: str) -> Section:
        return Section(self.file, self.lines, (*self.trail, key), self.get(key, {}))

    def children(self, key: str) -> dict[str, Section]:
        parent = self.child(key)
        return {name: parent.child(name) for name in parent.values}

    def _existing(self, name: str) -> UPath:
        path = as_path(name)
        path = path.expanduser() if name.startswith("~/") else path
        path = path if path.protocol or path.is_absolute() else self.file.parent / name
        if path.exists():
            return path
        beside = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggestion(path.name, beside)
        raise DbicsError(f"{path}: no such file{hint}" + "; is its variable set?" * ("$" in name))

    def _line(self, trail: tuple[str, ...]) -> int:
        """tomllib keeps no positions, so this is the first line after which the key is set."""
        for count in range(1, len(self.lines) + 1):
            if trail and trail[-1] in self.lines[count - 1] and self._sets(count, trail):
                return count
        return self._line(trail[:-1]) if trail else 1

    def _sets(self, count: int, trail: tuple[str, ...]) -> bool:
        try:
            found: Any = tomllib.loads("\n".join(self.lines[:count]))
            for key in trail:
                found = found[key]
        except (tomllib.TOMLDecodeError, KeyError):
            return False
        return True
