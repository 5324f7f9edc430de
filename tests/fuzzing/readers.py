"""Each reader with good files, and the work that then takes what it read into the kernels."""

from collections.abc import Callable
from typing import NamedTuple

from upath import UPath

from dbics.etl import align, extract, import_phrases, units
from dbics.etl.formats.sgml import read_segments
from dbics.jobs import experiment
from dbics.scoring import decode, evaluate, perplexity, rerank, rescore, tune
from dbics.training import export_arpa, import_arpa
from tests.writing import conllu


class Reader(NamedTuple):
    files: dict[str, str]
    use: Callable  # given the files' paths, a stored sample, an output path and a random source


def _units(paths, sample, out, rng):
    list(units(**paths, skip_bad=rng.random() < 0.5))


def _extract(paths, sample, out, rng):
    extract(**paths, skip_bad=rng.random() < 0.5, ibm1_iterations=1, out=out)


def _align(paths, sample, out, rng):
    align(**paths, skip_bad=rng.random() < 0.5, ibm1_iterations=1, hmm_iterations=1, out=out)


def _rescore(paths, sample, out, rng):
    rescore(**paths, model=rng.choice(sorted(sample.glob("models/*"))), out=out)


def _tune(paths, sample, out, rng):
    tune(**paths, runs=1, restarts=0, out=out)
    evaluate(reference=paths["reference"], systems=paths["reference"], samples=1, metric="BLEU")


def _rerank(paths, sample, out, rng):
    rerank(**paths, whole_words=True, out=out)


def _arpa(paths, sample, out, rng):
    import_arpa(arpa=paths["arpa"], out=out)
    perplexity(model=out, text=paths["text"])
    export_arpa(model=out, out=out.with_name("exported"))


def _tables(paths, sample, out, rng):
    reordering = {"reordering": paths["reordering"], "reordering_type": "mslr-bidirectional-fe"}
    import_phrases(phrase_table=paths["phrase_table"], **reordering, out=out)
    models = [sample / "models" / name for name in ("lm", "osm", "dbilm", "dbicsnnlm")]
    decode(tables=out, model=models, trees=paths["trees"], nbest_size=5, out=out.with_name("list"))


def _segments(paths, sample, out, rng):
    read_segments(UPath(paths["set"]), "reference")


def _recipe(paths, sample, out, rng):
    experiment(paths["recipe"], out=out, dry_run=True)


_TREES = conllu("a b c", [2, 0, 2]) + "# text\n1-2\tde" + "\t_" * 8 + "\n" + conllu("d e")
_PAIRS = {"source": "a b c\nd e\n", "target": "x y z\nu v\n", "alignment": "0-0 1-2 2p1\n1-0\n"}
_STANFORD = "nsubj(b-2, a-1)\nroot(ROOT-0, b-2)\n\nroot(ROOT-0, d-1)\ndep(d-1, e-2)\n"
_GIZA = (
    "# Sentence pair (1)\nx y z\nNULL ({ }) a ({ 1 }) b ({ 2 3 }) c ({ })\n"
    "# Sentence pair (2)\nd e\nNULL ({ 1 }) u ({ 2 }) v ({ })\n"
)
_MOSES = (
    "0 ||| x y z ||| LM0= -1 TM0= -2 -3 ||| -4 ||| 0=0 1-2=1-2 ||| 0-0 1-2 2-1 ||| Tags= A B C\n"
    "0 ||| x z ||| LM0= -2 TM0= -1 -3 ||| -5 ||| 1-2=0 0=1 ||| 1-0 0-1 ||| Tags= A B\n"
    "1 ||| u v ||| LM0= -1 TM0= -2 -3 ||| -4 ||| 0-1=0-1 ||| 0-0 1-1 ||| Tags= A B\n"
)
_LISTS = {
    "moses": _MOSES,
    "marked": "0 ||| x |0-0| y z |1-2| ||| d: 0 lm: -1 ||| -4\n1 ||| u |0-1| ||| lm: 2 ||| 1\n",
    "marian": "0 ||| x@@ y ||| 0.1,0.7,0.1,0.1 0.7,0.1,0.1,0.1 0,0,0,1 ||| F0= -1 ||| -1\n" * 2,
    "cdec": "0 ||| ▁x y ▁z ||| a=1 b=2 ||| 3\n1 ||| ▁u ||| b=1 ||| 1\n",
    "fairseq": "S-0\ta b c\nH-0\t-1\tx y\nA-0\t0-0 2-1\nS-1\td e\nH-1\t-2\tu\nA-1\t1\n",
}
_ARPA = (
    "\\data\\\nngram 1=4\nngram 2=2\nngram 3=1\n\n\\1-grams:\n-99\t<s>\t-1\n-1\t</s>\n-1\tx\t-1\n"
    "-2\t<unk>\n\n\\2-grams:\n-1\t<s> x\t-1\n-1\tx </s>\n\n\\3-grams:\n-1\t<s> x </s>\n\n\\end\\\n"
)
_PHRASES = {"a ||| x": "0-0", "a b ||| x y": "0-0 1-1", "b c ||| z": "1-0", "d e ||| u v": "0-1"}
_TABLES = {
    "phrase_table": "".join(f"{p} ||| 1 0.5 1 1 ||| {x} ||| 2 2 1\n" for p, x in _PHRASES.items()),
    "reordering": "".join(f"{pair} |||{' 0.25' * 8}\n" for pair in _PHRASES),
}
_SGML = '<refset>\n<doc docid="a" sysid=b>\n<seg id="1">x &amp; <y</seg>\n</doc>\n</refset>\n'
_XML = '<?xml version="1.0"?>\n<dataset><doc id="a"><ref><seg id="1">x</seg></ref></doc></dataset>'
_RECIPE = """title = "t"
metrics = ["BLEU"]
corpus = { trees = "trees", target = "target", noise = 5 }
sets.dev = { trees = "trees", reference = ["target"], nbest = "nbest" }
sets.test = { trees = "trees", reference = "target", nbest = "nbest", dev = "dev" }
[tuning]
runs = 2
[models.m]
model = "dbilm"
labelling = "Pos*Lex"
[systems]
a = { tune = false }
b = { search = ["lm"], rescore = "m", pop_limit = 5 }
[tables.t]
systems = ["a", "b"]
against = "a"
"""

RESEARCH_READERS = {
    "conll": Reader(_PAIRS | {"trees": _TREES}, _units),
    "stanford and giza": Reader(_PAIRS | {"trees": _STANFORD, "alignment": _GIZA}, _units),
    "tags": Reader(_PAIRS | {"trees": _TREES, "target_tags": "A B C\nA B\n"}, _extract),
    "bitext": Reader({"bitext": "a b c ||| x y z\nd e ||| u v\n"}, _align),
    **{name: Reader({"nbest": text, "trees": _TREES}, _rescore) for name, text in _LISTS.items()},
    "references": Reader({"nbest": _MOSES, "reference": _PAIRS["target"]}, _tune),
    "weights": Reader({"nbest": _MOSES, "weights": "[weight]\nLM0= 1\nTM0= 1 2 # x\n"}, _rerank),
    "arpa": Reader({"arpa": _ARPA, "text": "x x y\n"}, _arpa),
    "tables": Reader(_TABLES | {"trees": _TREES}, _tables),
    "sgml": Reader({"set": _SGML}, _segments),
    "xml": Reader({"set": _XML}, _segments),
    "recipe": Reader({"recipe": _RECIPE, "trees": _TREES, "nbest": _MOSES} | _PAIRS, _recipe),
}
