"""`CuttingRules`: what one corpus adds to the way in which all text is cut."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

from upath import UPath

from ...runtime.files.outputs import atomic_write

CUTTING_FILE = "cutting.json"


@dataclass(frozen=True)
class CuttingRules:
    """The rules of one corpus. The defaults are those of a folder that stores none."""

    patterns: tuple[str, ...] = ()  # of further placeholders: the user's, and then learnt ones
    markers: tuple[str, ...] = ()  # that its labels put before an accelerator
    abbreviations: tuple[str, ...] = ()  # in lower case, without their dots
    plain_words: tuple[str, ...] = ()  # that look like code and are translated, as AutoCorrect is
    counts_are_numbers: bool = False  # whether models see a placeholder such as %d as a number

    @classmethod
    def load(cls, folder: UPath) -> CuttingRules:
        """Read them from a data, tables or model folder."""
        if not (folder / CUTTING_FILE).is_file():
            return NO_RULES
        stored = json.loads((folder / CUTTING_FILE).read_bytes())
        lists = {name: tuple(value) for name, value in stored.items() if isinstance(value, list)}
        return cls(**stored | lists)

    def save(self, folder: UPath) -> None:
        """Write them into a folder."""
        with atomic_write(folder / CUTTING_FILE) as file:
            file.write(json.dumps(asdict(self), indent=2).encode())


NO_RULES = CuttingRules()
