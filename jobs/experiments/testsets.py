"""A recipe's dev and test sets, whether they are lines of text, SGML or XML."""

from dataclasses import dataclass

from upath import UPath

from ...etl.readers.blocks import read_lines
from ...etl.readers.sgml import Key, is_markup, read_segments
from ...schemas.errors import DbicsError
from ...scoring.sources import SourceSentences
from .sections import Section

Lines = UPath | list[str]  # a plain file, or the segments of a marked-up one


@dataclass(frozen=True)
class SentenceSet:
    trees: UPath | None
    source: Lines | None
    references: list[Lines]
    nbest: UPath | None
    raw: bool
    dev: str  # the set that tunes for this one


def read_set(section: Section, raw: bool) -> SentenceSet:
    section.allow(["trees", "source", "reference", "nbest", "raw", "dev"])
    trees = section.path("trees")
    file = section.path("source")
    references = section.paths("reference")
    section.require(trees or file, "give its trees or its source")
    section.require(references, "give its reference")
    with section.at():
        source: Lines | None = file
        order, texts = None, list[Lines]()
        if file and is_markup(file):
            (segments,) = read_segments(file, "source").values()
            order, source = list(segments), list(segments.values())
        counts = {str(trees): SourceSentences.read(trees, None).count} if trees else {}
        counts |= {str(file): _count(source)} if source else {}
        for path in references:
            if is_markup(path):
                versions = list(read_segments(path, "reference").values())
                order = order or list(dict.fromkeys(key for each in versions for key in each))
                texts += _in_order(path, versions, order)
            else:
                texts.append(path)
            counts[str(path)] = _count(texts[-1])
    listed = ", ".join(f"{name} has {count}" for name, count in counts.items())
    section.require(len(set(counts.values())) == 1, f"the numbers of sentences differ: {listed}")
    section.require(all(counts.values()), "it has no sentences")
    nbest, dev = section.path("nbest"), section.get("dev", "dev")
    return SentenceSet(trees, source, texts, nbest, section.get("raw", raw), dev)


def _in_order(path: UPath, versions: list[dict[Key, str]], order: list[Key]) -> list[list[str]]:
    """One translator may lack a segment, but not all of a file's."""
    for document, segment in {key for each in versions for key in each} ^ set(order):
        raise DbicsError(
            f"segment {segment} of document {document} is in only one of {path} and the set's "
            "other files"
        )
    return [[each.get(key, "") for key in order] for each in versions]


def _count(lines: Lines) -> int:
    return len(lines) if isinstance(lines, list) else sum(1 for _ in read_lines(lines))
