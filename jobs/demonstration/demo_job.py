"""`demo`: a small experiment on a generated corpus."""

from pathlib import Path

from ...etl.runtime.files.outputs import atomic_write
from ...etl.runtime.files.paths import PathLike, as_path
from ...etl.runtime.files.workspace import files_in
from ...schemas.errors import DbicsError
from ...scoring import SystemScores, evaluate
from ..experiments.experiment_job import experiment
from . import corpus

_SIZES = {"dev": 200, "test": 400, "train": 8000}
_LABEL = b"Written by `dbics demo`. This is not real text.\n"


def demo(*, out: PathLike) -> list[SystemScores]:
    """Returns the test scores of the simulated decoder, and of its lists rescored."""
    out = as_path(out)
    label = out / "README.txt"
    if files_in(out) and not (label.is_file() and label.read_bytes().startswith(_LABEL)):
        raise DbicsError(f"{out} holds files that are not the demo's: choose a new or empty folder")
    for name, content in _files().items():
        with atomic_write(out / name) as file:
            file.write(content)
    experiment(out / "recipe.toml", out=out)
    systems = [out / "systems" / name / "test.1.txt" for name in ("baseline", "dbicsnnlm")]
    return evaluate(reference=out / "corpus/test.en", systems=systems)


def _files() -> dict[str, bytes]:
    files = {
        "README.txt": _LABEL + f"\n{corpus.__doc__}".encode(),
        "recipe.toml": Path(__file__).with_name("recipe.toml").read_bytes(),
    }
    held_out: set[str] = set()
    for seed, (part, size) in enumerate(_SIZES.items()):
        pairs = [x for x in corpus.generate(size, seed) if part != "train" or x.zh not in held_out]
        held_out |= {pair.zh for pair in pairs}
        columns = zip(*pairs, strict=True)
        for suffix, records in zip(corpus.Pair._fields, columns, strict=True):
            files[f"corpus/{part}.{suffix}"] = "".join(records).encode()
    del files["corpus/train.nbest"]
    return files
