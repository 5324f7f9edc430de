"""A tiny folder of each stored kind, with what dbics made of it, for each format version.

`python -m tests.stored.samples` writes the archive of a new version. An old one never changes.
"""

import json
import re
import shutil
import tarfile
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from upath import UPath

from dbics.etl import align, export_phrases, extract, import_phrases, phrases
from dbics.etl.formats.review_files import read_review_lines
from dbics.etl.writing.morphology.compounds import Compounds, Modifier
from dbics.jobs import build
from dbics.schemas.manifest import FORMAT_VERSION
from dbics.schemas.models import MODELS
from dbics.scoring import decode, learn, rescore, translate, tune
from dbics.scoring.agreement.form_model import FormModel
from dbics.training import export_arpa, import_arpa, train
from dbics.training.networks import weights
from tests import inflected
from tests.plain import files
from tests.writing import generated, write, written_pairs

FOLDER = Path(__file__).parent
ARCHIVES = sorted(FOLDER.glob("*.tar.xz"))

_TINY = {"hidden_width": 2, "vocabulary": 40, "epochs": 1}
_SEARCHED = ("lm", "dbilm", "dbicsnnlm")


def unpacked(archive, folder):
    shutil.unpack_archive(archive, folder, filter="data")
    return folder


def model_options(name):
    """The keywords of `train` that make the sample of a model."""
    if MODELS[name].counted:
        return {"order": 3}
    widths = ("history_width", "predicted_width") if name == "dbicsnnlm" else ("embedding_width",)
    return _TINY | dict.fromkeys(widths, 4)


def make(folder):
    corpus, dev = generated(folder, 40, seed=0), generated(folder, 2, seed=1)
    data, models = folder / "data", folder / "models"
    given = {"trees": corpus["conllu"], "target": corpus["en"], "alignment": corpus["align"]}
    extract(**given, target_tags=corpus["en"], noise=10, out=data)
    align(source=corpus["zh"], target=corpus["en"], out=folder / "x", save_model=folder / "aligner")
    for name in MODELS:
        train(data=data, model=name, out=models / name, **model_options(name))
    options = model_options("best") | {"coverage": True, "near_words": 2, "tree_layers": 1}
    train(data=data, model="best", out=models / "in-bytes", **options)
    with patch.object(weights, "_LEAST_ROWS", 100):
        weights.compact_weights(UPath(models / "in-bytes"))
    export_arpa(model=models / "lm", out=folder / "arpa")
    import_arpa(arpa=folder / "arpa", out=models / "imported")
    cased = write(folder / "x", "a Car")
    phrases(data=data, cased_text=cased, phrase_length=2, out=folder / "tables")
    moses = {"reordering": folder / "reordering"}
    export_phrases(tables=folder / "tables", out=folder / "phrase-table", **moses)
    moses["reordering_type"] = "hier-mslr-bidirectional-fe"
    import_phrases(phrase_table=folder / "phrase-table", out=folder / "imported", **moses)
    system = {"tables": folder / "tables", "model": [models / name for name in _SEARCHED]}
    tune(**system, trees=dev["conllu"], reference=dev["en"], rounds=1, out=folder / "weights")
    (folder / "x").unlink()
    _make_written(folder / "written")
    _make_word_forms(UPath(folder / "forms"))


def _make_written(folder):
    """A data folder from the Unicode segmenter, a system, and some text for both."""
    folder.mkdir()
    pairs = written_pairs(110)
    corpus = write(folder / "pairs.tsv", "".join(f"{zh}\t{en}\n" for zh, en in pairs))
    options = {"source_language": "zh", "target_language": "en", "parser": "none"}
    extract(corpus, **options, out=folder / "data")
    build(corpus, **options, effort="quick", out=folder / "system")
    write(folder / "source", f"{pairs[0][0]}\n律师买了漂亮画家的%s。\n")
    _make_corrections(folder)


def _make_corrections(folder):
    """A learnt and a withdrawn pair in the system, and a catalogue with its review file."""
    system = folder / "system"
    learn(write(folder / "learnt.tsv", "画家睡了。\tThe artist slept.\n"), system=system)
    withdrawn = write(folder / "withdrawn.tsv", "律师笑了。\tThe barrister laughed.\n")
    learn(withdrawn, system=system)
    learn(withdrawn, system=system, withdraw=True)
    write(folder / "corrected", "画家睡了。\n律师笑了。\n")

    (folder / "locales").mkdir()
    source, translated = folder / "locales/zh.json", folder / "locales/en.json"
    strings = {"machine's": "律师买了%s。", "approved": "画家买了%s。", "outdated": "律师"}
    write(source, json.dumps(strings))
    translate(system=system, source=source, out=translated)
    edits = {"approved": "The painter got %s.", "outdated": "Counsel"}
    write(translated, json.dumps(json.loads(translated.read_text()) | edits))
    translate(system=system, source=source, out=translated)
    write(source, json.dumps(strings | {"outdated": "画家"}))
    translate(system=system, source=source, out=translated)


def _make_word_forms(folder):
    """A model of forms and some compounds, which so small a system does not get."""
    folder.mkdir()
    FormModel.learn(inflected.hypotheses(inflected.pairs(60))).save(folder)
    modifiers = {"arbeits": Modifier(9, "arbeit")}
    Compounds({"arbeit": 8, "platz": 5}, modifiers, frozenset(["platz"])).save(folder)


def _use_word_forms(folder):
    """The features of forms are hashed, so that any change to them shows in these choices."""
    pairs = [(source, re.sub("ago|ims", "ewi", target)) for source, target in inflected.pairs(20)]
    translations = inflected.hypotheses(pairs)
    is_free = np.ones(len(translations.target.codes.values), bool)
    chosen = FormModel.load(folder).agreeing(translations, is_free, margin=0).to_lists()
    return [*map(" ".join, chosen), *Compounds.load(folder).parts("arbeitsplatz")]


def uses(folder, scratch):
    """The lines that each stored folder gives."""
    found, out, trees = {}, scratch / "out", folder / "1.conllu"

    def use(name, command, **options):
        command(**options, out=out)
        found[name] = list(files.lines(out))[:4]

    train(data=folder / "data", model="dbicslm", out=scratch / "from-data")
    for model in [*sorted(folder.glob("models/*")), scratch / "from-data"]:
        use(model.name, rescore, nbest=folder / "1.nbest", trees=trees, model=model, realign=True)
    use("aligner", align, source=folder / "1.zh", target=folder / "1.en", model=folder / "aligner")
    system = {"model": [folder / "models" / name for name in _SEARCHED], "trees": trees}
    system |= {"weights": folder / "weights"}
    use("tables", decode, tables=folder / "tables", **system, nbest_size=2)
    use("cases", decode, tables=folder / "tables", **system, recase=True)
    use("imported tables", decode, tables=folder / "imported", **system, nbest_size=2)
    written = folder / "written"
    if written.exists():  # format version 1 had no such folders
        use("system", translate, system=written / "system", source=written / "source")
        phrases(data=written / "data", out=scratch / "tables")
        text = {"source": written / "source", "raw": True, "detokenize": True, "recase": True}
        use("written data", decode, tables=scratch / "tables", **text)
    if (written / "locales").exists():  # from format version 3 on
        system = shutil.copytree(written / "system", scratch / "system")
        use("learnt", translate, system=system, source=written / "corrected")
        learn(system=system, restore=True)
        use("restored", translate, system=system, source=written / "corrected")
        review_lines = read_review_lines(UPath(written / "locales/en.json"))
        found["review file"] = [f"{line.status} {line.target}" for line in review_lines]
        found["word forms"] = _use_word_forms(UPath(folder / "forms"))
    return found


def _anonymous(entry):
    return entry.replace(mtime=0, uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as scratch:
        make(Path(work))
        write(Path(work, "uses.json"), json.dumps(uses(Path(work), Path(scratch))))
        with tarfile.open(FOLDER / f"version-{FORMAT_VERSION}.tar.xz", "x:xz") as archive:
            archive.add(work, ".", filter=_anonymous)
