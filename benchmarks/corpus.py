"""The Chinese-English benchmark, and what is made from it once for all the benchmarks."""

from itertools import groupby, islice

from dbics.etl import extract, phrases
from dbics.training import train
from tests import settings
from tests.plain import files
from tests.writing import write

# The keywords of `train` for DBiCSNNLM as the paper has it, in the sizes of the `cpu` preset.
LITERAL = {"model": "dbicsnnlm", "literal": True, "noise": 10}


def file(name):
    path = settings.data() / "zh-en" / name
    return path if path.exists() else path.with_name(f"{name}.gz")


def first_lines(path, count, out):
    """A file of so many of another's lines, or of them all if `count` is None."""
    return write(out, "".join(f"{line}\n" for line in islice(files.lines(path), count)))


def first_trees(path, count, out):
    """A file of so many of another's trees."""
    blocks = (list(lines) for is_tree, lines in groupby(files.lines(path), bool) if is_tree)
    return write(out, "".join("\n".join(lines) + "\n\n" for lines in islice(blocks, count)))


def unpacked(folder, name):
    return write(folder / name, "".join(f"{line}\n" for line in files.lines(file(name))))


def training_files():
    suffixes = {"trees": "conllu", "target": "en", "alignment": "align"}
    return {role: file(f"train.{suffix}") for role, suffix in suffixes.items()}


def data(work):
    extract(**training_files(), out=work / "data")
    return work / "data"


def tables(work):
    phrases(data=data(work), out=work / "tables")
    return work / "tables"


def model(work, name="dbicsnnlm", **options):
    out = work / "models" / name
    train(data=data(work), out=out, **{"model": name} | options)
    return out
