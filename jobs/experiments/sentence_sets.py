"""Reads a recipe's dev and test sets, whether they are lines of text, SGML or XML."""

import logging
from dataclasses import dataclass, replace

from upath import UPath

from ...etl.formats.lines.blocks import read_lines
from ...etl.formats.lines.parallel import count_without_last_blanks
from ...etl.formats.sgml import Key, is_markup, read_segments, suite_documents
from ...etl.runtime.files.output_names import names_parquet
from ...schemas.errors import DbicsError
from ...scoring.nbest.sources import SourceSentences
from .recipe_section import RecipeSection

log = logging.getLogger(__name__)

DEFAULT_DEV = "dev"

SetText = UPath | list[str]  # a file with a sentence a line, or the segments of a marked-up file


@dataclass(frozen=True, kw_only=True)
class SentenceSet:
    """A dev or test set, as `[sets.NAME]` gives it. It has trees, a source, or both."""

    trees: UPath | None
    source: SetText | None
    references: list[SetText]
    sentence_count: int
    raw: bool  # whether its text is still to be tokenised
    nbest: UPath | None = None  # another decoder's list
    dev: str = DEFAULT_DEV  # the name of the set that tunes for this one


def lines_of(text: SetText) -> list[str]:
    """The sentences of one of a set's texts."""
    return text if isinstance(text, list) else list(read_lines(text))


def read_set(section: RecipeSection, raw_by_default: bool) -> SentenceSet:
    """Read one `[sets.NAME]`."""
    section.allow_only(["trees", "source", "reference", "nbest", "raw", "dev"])
    trees = section.path("trees")
    source_file = section.path("source")
    reference_files = section.paths("reference")
    section.require(trees or source_file, "give its trees or its source")
    section.require(reference_files, "give its reference")
    raw = section.get("raw", raw_by_default)
    with section.blaming():
        sentence_set = open_set(trees, source_file, reference_files, raw=raw)
    nbest = section.path("nbest")
    section.require(not (nbest and names_parquet(nbest)), "give its nbest as the decoder wrote it")
    return replace(sentence_set, nbest=nbest, dev=section.get("dev", DEFAULT_DEV))


def open_set(
    trees: UPath | None, source_file: UPath | None, reference_files: list[UPath], *, raw: bool
) -> SentenceSet:
    """The set in these files, which must all have the same number of sentences."""
    reader = _SetReader()
    if trees:
        reader.count_trees(trees)
    source = reader.read_source(source_file, reference_files) if source_file else None
    references = []
    for file in reference_files:
        references += reader.read_references(file)

    counts = reader.sentence_counts
    listed = ", ".join(f"{file} has {count}" for file, count in counts.items())
    count = min(counts.values())
    if count < reader.needed_count:
        raise DbicsError(f"the numbers of sentences differ: {listed}")
    if count == 0:
        raise DbicsError(f"the set has no sentences: {listed}")
    return SentenceSet(
        trees=trees,
        source=reader.first_sentences(source, count) if source else None,
        references=[reader.first_sentences(text, count) for text in references],
        sentence_count=count,
        raw=raw,
    )


class _SetReader:
    """Reads the files of one set, and counts each file's sentences.

    The segments of marked-up files are matched by their ids, in the order of the first such file.
    """

    def __init__(self) -> None:
        self.sentence_counts: dict[UPath, int] = {}
        self.needed_count = 0  # the most in any file, without the blank lines that end a plain one
        self._segment_order: list[Key] = []

    def first_sentences(self, text: SetText, count: int) -> SetText:
        """A text that was read, without any blank lines after so many sentences."""
        if isinstance(text, list) or self.sentence_counts[text] == count:
            return text
        return list(read_lines(text))[:count]

    def count_trees(self, file: UPath) -> None:
        """Check a file of trees, and count them."""
        self._note_count(file, SourceSentences.read(file, None).count)

    def read_source(self, file: UPath, reference_files: list[UPath]) -> SetText:
        """The source text: a plain file itself, or the segments of a marked-up one.

        Test suites that have no reference are left out.
        """
        if not is_markup(file):
            self._count_lines(file)
            return file
        (segments,) = read_segments(file, "source").values()
        left_out = _suites_without_reference(file, reference_files)
        self._segment_order = [key for key in segments if key[0] not in left_out]
        if left_out:
            count = len(segments) - len(self._segment_order)
            log.warning("%s: left out %d segments of test suites without a reference", file, count)
        self._note_count(file, len(self._segment_order))
        return [segments[key] for key in self._segment_order]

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
        self._note_count(file, len(self._segment_order))
        references: list[SetText] = []
        for translation in translations:
            references.append([translation.get(key, "") for key in self._segment_order])
        return references

    def _count_lines(self, file: UPath) -> None:
        """Count the sentences of a plain file, which has one a line."""
        lines = list(read_lines(file))
        self.sentence_counts[file] = len(lines)
        self.needed_count = max(self.needed_count, count_without_last_blanks(lines))

    def _note_count(self, file: UPath, count: int) -> None:
        """Record the number of sentences in a file of trees or segments, all of which count."""
        self.sentence_counts[file] = count
        self.needed_count = max(self.needed_count, count)


def _suites_without_reference(source: UPath, reference_files: list[UPath]) -> set[str]:
    """The ids of a marked-up source's test suites that no marked-up reference translates."""
    documents = suite_documents(source)
    for file in filter(is_markup, reference_files):
        for translation in read_segments(file, "reference").values():
            documents -= {document for document, _ in translation}
    return documents
