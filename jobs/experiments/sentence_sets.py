"""Reads a recipe's dev and test sets, whether they are lines of text, SGML or XML."""

from dataclasses import dataclass

from upath import UPath

from ...etl.readers.blocks import read_lines
from ...etl.readers.sgml import Key, is_markup, read_segments
from ...schemas.errors import DbicsError
from ...scoring.sources import SourceSentences
from .recipe_section import RecipeSection

SetText = UPath | list[str]  # a file with a sentence a line, or the segments of a marked-up file


@dataclass(frozen=True, kw_only=True)
class SentenceSet:
    """A dev or test set, as `[sets.NAME]` gives it. It has trees, a source, or both."""

    trees: UPath | None
    source: SetText | None
    references: list[SetText]
    nbest: UPath | None  # another decoder's list
    raw: bool  # whether its text is still to be tokenised
    dev: str  # the name of the set that tunes for this one


def read_set(section: RecipeSection, raw_by_default: bool) -> SentenceSet:
    """Read one `[sets.NAME]`, and check that all its files have the same number of sentences."""
    section.allow_only(["trees", "source", "reference", "nbest", "raw", "dev"])
    trees = section.path("trees")
    source_file = section.path("source")
    reference_files = section.paths("reference")
    section.require(trees or source_file, "give its trees or its source")
    section.require(reference_files, "give its reference")

    reader = _SetReader()
    with section.blaming():
        if trees:
            reader.count_trees(trees)
        source = reader.read_source(source_file) if source_file else None
        references = []
        for file in reference_files:
            references += reader.read_references(file)

    counts = reader.sentence_counts
    listed = ", ".join(f"{file} has {count}" for file, count in counts.items())
    section.require(len(set(counts.values())) == 1, f"the numbers of sentences differ: {listed}")
    section.require(all(counts.values()), "it has no sentences")
    return SentenceSet(
        trees=trees,
        source=source,
        references=references,
        nbest=section.path("nbest"),
        dev=section.get("dev", "dev"),
        raw=section.get("raw", raw_by_default),
    )


class _SetReader:
    """Reads the files of one set, and counts each file's sentences.

    The segments of marked-up files are matched by their ids, in the order of the first such file.
    """

    def __init__(self) -> None:
        self.sentence_counts: dict[UPath, int] = {}
        self._segment_order: list[Key] = []

    def count_trees(self, file: UPath) -> None:
        """Check a file of trees, and count them."""
        self.sentence_counts[file] = SourceSentences.read(file, None).count

    def read_source(self, file: UPath) -> SetText:
        """The source text: a plain file itself, or the segments of a marked-up one."""
        if not is_markup(file):
            self._count_lines(file)
            return file
        (segments,) = read_segments(file, "source").values()
        self._segment_order = list(segments)
        self.sentence_counts[file] = len(segments)
        return list(segments.values())

    def read_references(self, file: UPath) -> list[SetText]:
        """The references in a file: a plain file itself, or each translator's in a marked-up one.

        A segment that one translator lacks is empty. One that all of them lack is refused.
        """
        if not is_markup(file):
            self._count_lines(file)
            return [file]
        translations = read_segments(file, "reference").values()
        segment_ids: dict[Key, str] = {}
        for translation in translations:
            segment_ids |= translation
        if not self._segment_order:
            self._segment_order = list(segment_ids)
        unmatched = set(segment_ids) ^ set(self._segment_order)
        if unmatched:
            document, segment = min(unmatched)
            raise DbicsError(
                f"segment {segment} of document {document} is in only one of {file} and the set's "
                "other files"
            )
        self.sentence_counts[file] = len(self._segment_order)
        references: list[SetText] = []
        for translation in translations:
            references.append([translation.get(key, "") for key in self._segment_order])
        return references

    def _count_lines(self, file: UPath) -> None:
        """Count the sentences of a plain file, which has one a line."""
        self.sentence_counts[file] = sum(1 for _ in read_lines(file))
