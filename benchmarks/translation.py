"""Systems from `build`, on finished text: BLEU, speed beside t5-small, and the cost of building.

Everything runs on one thread, and is compared by its processor time.
"""

import os
import shutil
import time
from collections import Counter

import sacrebleu

from benchmarks import corpus
from benchmarks.measuring import Cost, apart, dbics, row, work_and_names
from dbics.etl.writing.segmentation.protected import find_protected
from tests import settings
from tests.plain import files
from tests.writing import write

ENGLISH_FRENCH = {"source_language": "en", "target_language": "fr", "parser": "none"}


def file(name):
    path = settings.data() / "en-fr" / name
    return path if path.exists() else path.with_name(f"{name}.gz")


def sides():
    return {"source": file("train.en"), "target": file("train.fr")}


def built(out, *corpus, **options):
    """The system folder. A build is timed and printed only when it is run."""
    if not out.exists():
        cost = dbics("build", *corpus, out=out, **options)
        size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
        row(f"Building {out.name}", cost_in_words(cost), f"{size / 1e6:.1f} MB")
        write(out.with_suffix(".seconds"), str(cost.processor_seconds))
    return out


def build_seconds(folder):
    """The processor time that a system took to build."""
    return float(folder.with_suffix(".seconds").read_text())


def cost_in_words(cost):
    return f"{cost}, {cost.processor_seconds:.0f} s of processor time"


def system(work, effort):
    return built(work / "systems" / effort, **sides(), **ENGLISH_FRENCH, effort=effort)


def scores(translations, references, **options):
    bleu = sacrebleu.corpus_bleu(translations, [references], **options).score
    return f"{bleu:.2f}", f"{sacrebleu.corpus_chrf(translations, [references]).score:.2f}"


def spans_kept(sources, translations):
    """How many of the sources' protected spans their translations have just as often."""
    kept = total = 0
    for source, translation in zip(sources, translations, strict=True):
        spans = Counter(source[start:end] for start, end, _ in find_protected(source))
        total += spans.total()
        kept += sum(n for span, n in spans.items() if translation.count(span) == source.count(span))
    return f"{kept} of {total}"


def timed(function):
    """Its result and its processor time."""
    began = time.process_time()
    return function(), time.process_time() - began


def translate_test(load, *arguments):
    """The translations and the seconds to load, beside the seconds to translate, on one core."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    sources = list(files.lines(file("test.en")))
    translator, loading = timed(lambda: load(*arguments))
    _, warming = timed(lambda: translator.translate(["The first call loads what is left."]))
    translations, seconds = timed(lambda: translator.translate(sources))
    return (translations, loading + warming), seconds


def load_dbics(folder):
    from dbics.scoring import Translator

    return Translator(folder, threads=1)


def load_t5(work):
    from benchmarks.t5 import T5

    return T5(work)


def beside_t5(work, efforts):
    from benchmarks.t5 import converted

    sources, references = (list(files.lines(file(f"test.{side}"))) for side in ("en", "fr"))
    engines = {"t5-small": (load_t5, converted(work).parent)}
    engines |= {effort: (load_dbics, system(work, effort)) for effort in efforts}
    row("System", "BLEU", "chrF", "Spans kept", "Loading", "Translating", "Speed", "With loading")
    for name, (load, folder) in engines.items():
        (translations, loading), cost = apart(translate_test, load, folder)
        if name == "t5-small":
            peer, peer_loading = cost.seconds, loading
        write(work / f"test.{name}.fr", "".join(f"{line}\n" for line in translations))
        speeds = peer / cost.seconds, (peer + peer_loading) / (cost.seconds + loading)
        quality = *scores(translations, references), spans_kept(sources, translations)
        row(name, *quality, f"{loading:.1f} s", cost, *(f"{speed:.1f}×" for speed in speeds))


def by_hand(work):
    """What the separate commands take on the same pairs, in Moses's tokens and with their defaults.

    Each word's head is the word before it, so that `extract` does all that it does with trees.
    """
    folder = work / "by-hand"
    shutil.rmtree(folder, ignore_errors=True)
    for name in ("train.en", "train.fr", "dev.en", "dev.fr"):
        dbics(
            "tokenize", source=file(name), language=name[-2:], segmenter="moses", out=folder / name
        )
    trees = (
        "".join(f"{n}\t{word}\t_\t_\t_\t_\t{n - 1}\tdep\t_\t_\n" for n, word in enumerate(words, 1))
        for words in map(str.split, files.lines(folder / "train.en"))
    )
    write(folder / "train.conllu", "".join(f"{tree}\n" for tree in trees))
    data, lm, tables = folder / "data", folder / "lm", folder / "tables"
    dev = {"source": folder / "dev.en", "reference": folder / "dev.fr"}
    steps = Cost.in_turn(
        dbics("extract", trees=folder / "train.conllu", target=folder / "train.fr", out=data),
        dbics("train", data=data, model="lm", out=lm),
        dbics("phrases", data=data, out=tables),
        dbics("tune", tables=tables, model=lm, **dev, out=folder / "weights"),
    )
    row("extract, lm, phrases and tune", cost_in_words(steps))


def chinese(work):
    """The Chinese-English benchmark reversed, as raw text. BLEU counts Chinese characters."""
    given = {"source": corpus.file("train.raw.en"), "target": corpus.file("train.raw.zh")}
    given |= {"dev_source": corpus.file("dev.raw.en"), "dev_target": corpus.file("dev.raw.zh")}
    languages = {"source_language": "en", "target_language": "zh", "parser": "none"}
    folder = built(work / "systems/chinese", **given, **languages, effort="quick")
    source, out = corpus.file("test.raw.en"), work / "test.chinese.zh"
    dbics("translate", system=folder, source=source, out=out)
    translations, references = list(files.lines(out)), list(files.lines(corpus.file("test.raw.zh")))
    kept = spans_kept(list(files.lines(source)), translations)
    row("English to Chinese, quick", *scores(translations, references, tokenize="zh"), kept)


if __name__ == "__main__":
    others = {"by-hand": by_hand, "chinese": chinese}
    work, names = work_and_names(__doc__, ["quick", "full", *others])
    os.environ["OMP_NUM_THREADS"] = "1"
    names = names or ["quick", "full", *others]
    if efforts := [name for name in names if name not in others]:
        beside_t5(work, efforts)
    for name in names:
        if name in others:
            others[name](work)
