"""Translates documents into their outputs, and keeps what those hold of a person's work."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from upath import UPath

from ...etl.formats.review_files import (
    MACHINE_MADE,
    OUTDATED,
    UNTRANSLATED,
    ReviewLine,
    read_review_lines,
    review_file_of,
    spell_review_lines,
)
from ...etl.runtime.files.outputs import atomic_write, text_output
from ...etl.runtime.files.paths import fingerprint, open_input
from ...etl.runtime.files.replacing import guarded_content
from ...etl.runtime.files.streams import is_stream
from ...schemas.errors import DbicsError
from ..documents.catalogue import (
    DOCUMENT_FORMATS,
    is_bilingual,
    translate_document,
    update_document,
)
from ..documents.document import Languages
from ..documents.segments import TranslateSegments
from .bilingual_output import needs_merging, record_origin

log = logging.getLogger(__name__)


class DocumentTask(NamedTuple):
    """A document to translate, and its output, which for a bilingual one may be itself."""

    source: UPath
    out: UPath
    format: str
    is_in_place: bool = False

    def merges(self) -> bool:
        """Whether the output exists, and what it holds will be kept."""
        if is_bilingual(self.format):
            return self.is_in_place or needs_merging(self.out, self.source)
        document_format = DOCUMENT_FORMATS[self.format]
        if not document_format.update or not guarded_content(self.out):
            return False
        return document_format.has_keys or review_file_of(self.out).is_file()


class _PendingOutput(NamedTuple):
    """A translation that has yet to be written."""

    task: DocumentTask
    merges: bool
    earlier_state: list[str]  # of the files that it will replace
    content: bytes
    lines: list[ReviewLine] | None  # of its review file, if its format has one


def translate_documents(
    tasks: Sequence[DocumentTask], languages: Languages, translate: TranslateSegments
) -> None:
    """Write each task's output. If any document is refused, none is written."""
    results = [_translated(task, languages, translate) for task in tasks]
    for result in results:
        if result.merges and _state_of(result.task.out) != result.earlier_state:
            out = result.task.out
            raise DbicsError(f"{out} was changed during the translation; repeat the command")
    for result in results:
        _write_output(result)
        if result.lines is not None:
            _finish_review_file(result.task.out, result.lines)


def _translated(
    task: DocumentTask, languages: Languages, translate: TranslateSegments
) -> _PendingOutput:
    """One task's translation."""
    merges = task.merges()
    state = _state_of(task.out) if merges else []
    merge_into = task.out if merges and not task.is_in_place else None
    arguments = task.source, task.format, languages, translate, merge_into
    if DOCUMENT_FORMATS[task.format].update:
        document, lines = update_document(*arguments)
        return _PendingOutput(task, merges, state, document.encode(document.text), lines)
    return _PendingOutput(task, merges, state, translate_document(*arguments), None)


def _state_of(out: UPath) -> list[str]:
    """The fingerprints of an output and of any review file."""
    out.fs.invalidate_cache()
    return [fingerprint(path) for path in (out, review_file_of(out)) if path.is_file()]


def _write_output(result: _PendingOutput) -> None:
    """Write a translation, unless its file is just so already."""
    task = result.task
    if not is_stream(task.out) and _holds(task.out, result.content):
        log.info("%s is up to date", task.out)
        return
    with text_output(task.out, merges=result.merges) as file:
        file.write(result.content)
        file.flush()
        if result.lines is not None and not is_stream(task.out):
            _announce(task.out, result.lines, result.merges)
    if is_bilingual(task.format) and not result.merges:
        record_origin(task.out, task.source)


def _announce(out: UPath, lines: list[ReviewLine], merges: bool) -> None:
    """Enter a machine's strings in the review file before the output that has them appears.

    So a job that stops between the two files leaves none that passes for a person's.
    """
    if merges:
        earlier = read_review_lines(out)
        new_lines = set(lines) - set(earlier)
        added = [line for line in lines if line.has_machines_text and line in new_lines]
        lines = earlier + [line._replace(source="") for line in added]
    _write_review_file(review_file_of(out), lines)


def _finish_review_file(out: UPath, lines: list[ReviewLine]) -> None:
    """Write the review file of an output, and count what awaits a review."""
    if is_stream(out):
        log.warning("nothing marks this translation as a machine's; with --out, a review file does")
        return
    review_file = review_file_of(out)
    _write_review_file(review_file, lines)
    counts = Counter(line.status for line in lines)
    waiting = [
        f"{counts[each]} {each}" for each in (MACHINE_MADE, OUTDATED, UNTRANSLATED) if counts[each]
    ]
    if waiting:
        log.warning("%s: to review: %s, which %s lists", out, ", ".join(waiting), review_file.name)


def _write_review_file(path: UPath, lines: list[ReviewLine]) -> None:
    """Write a review file, unless it is just so already."""
    content = spell_review_lines(lines)
    if not _holds(path, content):
        with atomic_write(path) as file:
            file.write(content)


def _holds(path: UPath, content: bytes) -> bool:
    """Whether a file has these contents."""
    if not path.is_file():
        return False
    with open_input(path) as file:
        return file.read(len(content) + 1) == content
