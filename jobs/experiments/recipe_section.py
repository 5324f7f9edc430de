"""The tables of a recipe's TOML file, which refuse a wrong key or value at its line."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any

from upath import UPath

from ...etl.formats.lines.blocks import read_lines
from ...etl.runtime.files.paths import as_path
from ...schemas.errors import DbicsError, InputError, check_choice, suggestion
from ...schemas.settings import Settings

_TYPE_NAMES = {
    str: "text in quotes",
    int: "a whole number",
    bool: "true or false",
    dict: "a [table]",
}


@dataclass(frozen=True)
class RecipeSection:
    """One table of a recipe, or the whole file, with checked access to its values.

    Whatever it refuses is an `InputError` that gives the file, the line and the key.
    """

    file: UPath
    lines: list[str]  # of the whole file
    key_path: tuple[str, ...]  # the keys that lead to it, such as ("sets", "dev")
    values: dict[str, Any]

    @classmethod
    def read(cls, file: UPath) -> RecipeSection:
        """Parse a TOML file into the section that holds all of it."""
        lines = list(read_lines(file))
        try:
            values = tomllib.loads("\n".join(lines))
            repr(values)  # a later refusal must be able to quote them
        except tomllib.TOMLDecodeError as error:
            position = re.search(r"at line (\d+)", str(error))
            line_number = int(position[1]) if position else len(lines)
            raise InputError(str(file), line_number, "malformed TOML", str(error)) from error
        except (RecursionError, ValueError) as error:  # these come without a line
            raise DbicsError(f"{file}: a value nests too deeply or has too many digits") from error
        return cls(file=file, lines=lines, key_path=(), values=values)

    @contextmanager
    def blaming(self, key: str = "") -> Iterator[None]:
        """Give a `DbicsError` from the block the line of this key, or of the section's header."""
        try:
            yield
        except InputError:
            raise  # it has its own file and line
        except DbicsError as error:
            key_path = (*self.key_path, key) if key else self.key_path
            dotted_key = ".".join(key_path) or "recipe"
            line_number = self._line_number(key_path)
            raise InputError(str(self.file), line_number, dotted_key, str(error)) from error

    def require(self, condition: object, message: str, key: str = "") -> None:
        """Refuse the key, or the section, with this message unless the condition is true."""
        with self.blaming(key):
            if not condition:
                raise DbicsError(message)

    def allow_only(self, keys: Collection[str]) -> None:
        """Refuse any key of the section that is not one of these."""
        for key in self.values:
            with self.blaming(key):
                check_choice("key", key, keys)

    def without(self, *keys: str) -> dict[str, Any]:
        """The section's values, unchecked, except those of these keys."""
        return {key: value for key, value in self.values.items() if key not in keys}

    def settings(self, defaults: Settings, *other_keys: str) -> dict[str, Any]:
        """The values that the section gives to fields of these settings, each one checked.

        It may also hold `other_keys`, which are left out. Any further key is refused.
        """
        self.allow_only([*other_keys, *(field.name for field in fields(defaults))])
        values = self.without(*other_keys)
        for key, value in values.items():
            with self.blaming(key):
                defaults.with_overrides({key: value})
        return values

    def get(self, key: str, default: Any) -> Any:
        """A key's value, which must be of the default's type, or else the default."""
        value = self.values.get(key, default)
        self.require(type(value) is type(default), f"expected {_TYPE_NAMES[type(default)]}", key)
        return value

    def names(self, key: str, choices: Iterable[str] | None = None) -> list[str]:
        """A key's string or strings as a list without repeats, which is empty if it is absent.

        If there are `choices`, each string must be one of them.
        """
        value = self.values.get(key, [])
        names = value if isinstance(value, list) else [value]
        self.require(all(isinstance(name, str) for name in names), "expected text in quotes", key)
        if choices:
            with self.blaming(key):
                for name in names:
                    check_choice("name", name, choices)
        return list(dict.fromkeys(names))

    def paths(self, key: str, folders: bool = False) -> list[UPath]:
        """The files, or the folders, that a key names. Each must exist."""
        paths = self.files_or_folders(key)
        kind = "folder" if folders else "file"
        for path in paths:
            self.require(path.is_dir() == folders, f"{path} is not a {kind}", key)
        return paths

    def files_or_folders(self, key: str) -> list[UPath]:
        """The paths that a key names, of either kind. Each must exist."""
        with self.blaming(key):
            return [self._existing_path(name) for name in self.names(key)]

    def path(self, key: str, folder: bool = False) -> UPath | None:
        """The one file, or folder, that a key names, or None if the key is absent."""
        self.get(key, "")  # refuses a list
        paths = self.paths(key, folder)
        return paths[0] if paths else None

    def child(self, key: str) -> RecipeSection:
        """The table under a key, which is empty if the key is absent."""
        return RecipeSection(
            file=self.file,
            lines=self.lines,
            key_path=(*self.key_path, key),
            values=self.get(key, {}),
        )

    def children(self, key: str) -> dict[str, RecipeSection]:
        """Each table `[key.NAME]`, by its name."""
        parent = self.child(key)
        return {name: parent.child(name) for name in parent.values}

    def _existing_path(self, name: str) -> UPath:
        """The path that a string in the recipe means. A missing one is refused with a hint.

        `$NAME` is an environment variable, and a relative path starts at the recipe's folder.
        """
        name = os.path.expandvars(name)
        path = as_path(name)
        if name.startswith("~/"):
            path = path.expanduser()
        if not path.protocol and not path.is_absolute():
            path = self.file.parent / name
        if path.exists():
            return path
        message = f"{path}: no such file"
        if path.parent.is_dir():
            message += suggestion(path.name, [sibling.name for sibling in path.parent.iterdir()])
        if "$" in name:
            message += "; is its variable set?"
        raise DbicsError(message)

    def _line_number(self, key_path: tuple[str, ...]) -> int:
        """The line that sets a key, or else the line of the nearest table around it, from 1.

        tomllib keeps no positions, so this looks for the shortest start of the file with the key.
        """
        if not key_path:
            return 1
        for line_number, line in enumerate(self.lines, 1):
            if key_path[-1] in line and _defines_key(self.lines[:line_number], key_path):
                return line_number
        return self._line_number(key_path[:-1])


def _defines_key(lines: list[str], key_path: tuple[str, ...]) -> bool:
    """Whether these lines are valid TOML that holds a value at this path of keys."""
    try:
        value: Any = tomllib.loads("\n".join(lines))
        for key in key_path:
            value = value[key]
    except (tomllib.TOMLDecodeError, KeyError):
        return False
    return True
