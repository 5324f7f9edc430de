"""Quick systems of the manuals and of LibreOffice's catalogues, each with its dev and test pairs.

A catalogue's dev is the module `sd` and its test is `dba`, without the entries that the memory has.
"""

from typing import NamedTuple

from upath import UPath

from benchmarks import translation
from dbics.etl.formats.corpora.reader import open_corpus
from dbics.schemas.corpus_settings import CorpusFileSettings
from tests import settings
from tests.plain import files
from tests.writing import write


class Corpus(NamedTuple):
    name: str
    system: UPath
    dev: list  # of pairs
    test: list


def manuals(work):
    def pairs(part):
        sides = (files.lines(translation.file(f"{part}.{side}")) for side in ("en", "fr"))
        return list(zip(*sides, strict=True))

    return Corpus("en-fr", UPath(translation.system(work, "quick")), pairs("dev"), pairs("test"))


def catalogue(work, source, target):
    folder = settings.data() / "catalogues" / (target if source == "en" else source)
    languages = {"source_language": source, "target_language": target}

    def pairs(path):
        reader = open_corpus([UPath(path)], {}, CorpusFileSettings(**languages))
        rows = (row for batch in reader.batches(10_000) for row in batch.to_pylist())
        return [(" ".join(row["source"].split()), " ".join(row["target"].split())) for row in rows]

    known = pairs(folder / "train")
    name = f"{source}-{target}"
    out = work / "systems" / name
    system = translation.built(out, folder / "train", **languages, effort="quick")
    known_sources = {text for text, _ in known}
    dev, test = (
        [pair for pair in pairs(folder / "reference" / file) if pair[0] not in known_sources]
        for file in ("sd.po", "dba.po")
    )
    return Corpus(name, UPath(system), dev, test)


def write_lines(path, lines):
    return write(path, "".join(f"{line}\n" for line in lines))


def from_english(work):
    return [manuals(work), catalogue(work, "en", "de"), catalogue(work, "en", "ru")]
