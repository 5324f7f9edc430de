"""The folder that `extract` writes and every model trains from."""

from upath import UPath

from ...schemas.manifest import Manifest
from ...schemas.symbols import FIRST_WORD
from ..alignment.lexicon import Lexicon
from ..text.vocabulary import Vocabulary

SHARDS, IBM1 = "shards", "ibm1.parquet"


def ibm1_ids(folder: UPath, words: int) -> tuple[int, int]:
    """How many source and target ids an IBM-1 table of this many words a side has."""
    source, target = (Vocabulary.load(folder, side).size for side in ("source", "target"))
    return min(source, FIRST_WORD + words), min(target, FIRST_WORD + words)


def load_ibm1(folder: UPath, words: int) -> Lexicon:
    return Lexicon.load(folder / IBM1, *ibm1_ids(folder, words))


class Dataset:
    def __init__(self, folder: UPath) -> None:
        self.folder, self.manifest = folder, Manifest.open(folder, "data")

    def files(self, subfolder: str) -> list[UPath]:
        names = sorted(self.manifest.files)
        return [self.folder / name for name in names if name.startswith(f"{subfolder}/")]

    def vocabulary(self, column: str) -> Vocabulary:
        return Vocabulary.load(self.folder, column)

    def ibm1(self) -> Lexicon:
        return load_ibm1(self.folder, self.manifest.settings["ibm1_vocabulary"])
