"""`demo`: a small experiment and a small translator, on a generated corpus."""

import logging
import re
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from upath import UPath

from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.overwriting import takes_overwrite
from ...etl.runtime.files.paths import PathLike, as_path
from ...etl.runtime.files.replacing import check_output
from ...etl.runtime.files.work_folders import files_in
from ...schemas.errors import DbicsError
from ...scoring import SystemScores, evaluate
from ..building.build_job import build
from ..building.side_process import side_process
from ..experiments.experiment_job import experiment
from . import corpus

log = logging.getLogger(__name__)

SYSTEM_FOLDER = "system"
NEW_SENTENCE = "律师买了漂亮画家的钢琴。"  # which the system's memory lacks
# The figures are those of the neural models' tables in docs/how-it-works/results.md.
MEANING = (
    "These scores only show that dbics works here: the corpus is a puzzle that was generated for\n"
    "this model to solve. On real text it gains about 1 BLEU, and nearly as much without a tree."
)

_MEMORY_PAIRS = 600  # enough for so small a grammar
_PAIR_COUNTS = {"dev": 200, "test": 400, "train": 8000}  # in the order in which they are drawn
# The start of README.txt, by which a folder is known to be the demo's.
_README_HEADING = b"Written by `dbics demo`. This is not real text.\n"


@takes_overwrite
def demo(*, out: PathLike) -> list[SystemScores]:
    """Generate a corpus and a recipe in the folder `out`, and run that experiment there.

    It also builds a translator there, from some of that text as it would be written.
    Returns the test scores of the simulated decoder, and of its lists rescored by DBiCSNNLM.
    """
    out = as_path(out)
    readme = out / "README.txt"
    is_earlier_demo = readme.is_file() and readme.read_bytes().startswith(_README_HEADING)
    if files_in(out) and not is_earlier_demo:
        raise DbicsError(f"{out} holds files that are not the demo's: choose a new or empty folder")
    to_write = {
        out / name: content
        for name, content in _demo_files().items()
        if not (out / name).is_file() or (out / name).read_bytes() != content
    }
    for path in to_write:
        check_output(path, [])
    for path, content in to_write.items():
        with text_output(path) as file:
            file.write(content)
    _experiment_and_build(out)
    systems = [out / "systems" / name / "test.1.txt" for name in ("baseline", "dbicsnnlm")]
    return evaluate(reference=out / "corpus/test.en", systems=systems)


def _experiment_and_build(out: UPath) -> None:
    """Run the experiment, and build the translator. A spare core builds it meanwhile.

    The two share few kernels, so a first run then compiles in about half the time.
    """
    run_experiment = partial(experiment, out / "recipe.toml", out=out)
    settings: dict[str, Any] = {"source_language": "zh", "target_language": "en", "parser": "none"}
    build_system = partial(
        build, out / "corpus/memory.tsv", out=out / SYSTEM_FOLDER, effort="quick", **settings
    )
    if pa.cpu_count() > 1:
        with side_process(build_system) as wait:
            run_experiment()
            log.info("building a translator")
            wait()
    else:
        run_experiment()
    build_system()


def _demo_files() -> dict[str, bytes]:
    """The contents of the demo's input files, by their paths in its folder.

    No source sentence of the dev or the test set is in the training text.
    """
    files = {
        "README.txt": _README_HEADING + f"\n{corpus.__doc__}".encode(),
        "recipe.toml": Path(__file__).with_name("recipe.toml").read_bytes(),
    }
    held_out_sources: set[str] = set()
    for seed, (part, pair_count) in enumerate(_PAIR_COUNTS.items()):
        pairs = list(corpus.generate(pair_count, seed))
        if part == "train":
            pairs = [pair for pair in pairs if pair.zh not in held_out_sources]
            files["corpus/memory.tsv"] = _as_memory(pairs[:_MEMORY_PAIRS])
        else:
            held_out_sources.update(pair.zh for pair in pairs)
        for suffix in corpus.GeneratedPair._fields:
            records = [getattr(pair, suffix) for pair in pairs]
            files[f"corpus/{part}.{suffix}"] = "".join(records).encode()
    del files["corpus/train.nbest"]
    return files


def _as_memory(pairs: list[corpus.GeneratedPair]) -> bytes:
    """Tokenised pairs as a TSV file of text as it is written."""
    rows = ["zh\ten\n"]
    for pair in pairs:
        source = "".join(pair.zh.split())
        target = re.sub(" (?=['.])", "", pair.en).capitalize()
        if source != NEW_SENTENCE:
            rows.append(f"{source}\t{target}")
    return "".join(rows).encode()
