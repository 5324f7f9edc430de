"""Moses and Moses2, set up with dbics's own tables and language model. None of this is timed."""

from benchmarks import corpus
from benchmarks.measuring import dbics, measure
from tests import settings
from tests.plain import files
from tests.writing import flags, write

CONFIGURATION = """
[input-factors]
0
[mapping]
0 T 0
[search-algorithm]
1
[cube-pruning-pop-limit]
500
[stack]
500
[distortion-limit]
6
[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
Distortion
KENLM name=LM0 factor=0 order=5 path={folder}/lm
{kind} name=TranslationModel0 num-features=4 table-limit=20 {factors} path={table}
LexicalReordering name=LexicalReordering0 num-features=8 type=hier-mslr-bidirectional-fe-allff \
{factors} {reordering}
"""


def moses(path):
    return settings.folder("DBICS_MOSES") / path


def configuration(path, kind, table, reordering):
    given = {"kind": kind, "table": table, "reordering": reordering}
    text = CONFIGURATION.format(
        folder=path.parent, factors="input-factor=0 output-factor=0", **given
    )
    return write(path, text + corpus.file("moses.weights").read_text())


def for_moses(work):
    """Text tables that are filtered for the test set, and a binary language model."""
    folder = work / "moses"
    if not (folder / "filtered/moses.ini").exists():
        table, reordering = folder / "phrases", folder / "reordering"
        dbics("export-phrases", tables=corpus.tables(work), out=table, reordering=reordering)
        dbics("export-arpa", model=corpus.model(work, "lm"), out=folder / "lm.arpa")
        measure(moses("bin/build_binary"), folder / "lm.arpa", folder / "lm")
        whole = configuration(
            folder / "moses.ini", "PhraseDictionaryMemory", table, f"path={reordering}"
        )
        script = moses("scripts/training/filter-model-given-input.pl")
        measure("perl", script, folder / "filtered", whole, corpus.file("test.zh"))
    return moses("bin/moses"), "-f", folder / "filtered/moses.ini"


def filtered_text_tables(work):
    """The phrase table and the reordering table of `for_moses`."""
    folder = for_moses(work)[-1].parent
    return next(folder.glob("phrase-table*")), next(folder.glob("reordering*"))


def for_moses2(work):
    """The same tables as one binary probing table, which is its quickest."""
    filtered = for_moses(work)[-1].parent
    path, joined, table = (filtered.with_name(x) for x in ("moses2.ini", "joined", "probing"))
    if not path.exists():
        tables = map(files.lines, filtered_text_tables(work))
        with joined.open("w") as out:
            for line, orientations in zip(*tables, strict=True):
                fields = " ||| ".join(line.split(" ||| ")[:5])
                out.write(f"{fields} |||  ||| {{{{LexRO {orientations.split(' ||| ')[2]}}}}}\n")
        options = flags(input_pt=joined, output_dir=table, num_lex_scores=8, log_prob=True)
        measure(moses("bin/CreateProbingPT"), *options)
        configuration(path, "ProbingPT", table, "property-index=0")
    return moses("bin/moses2"), "-f", path
