"""Sentences that are ready for the search, one by one and as a batch."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from ...etl.runtime.threads import ordered_map
from ...etl.writing.source_sentence import SourceSentence
from ...etl.writing.terms import CutTerm
from ...schemas.sentences import Trees
from ..decoding.decoder import Guide
from ..decoding.extra_options import ExtraOption

Result = TypeVar("Result")


class PreparedSentence(NamedTuple):
    """A sentence as it was given, as the decoder reads it, and with its glossary terms."""

    number: int  # its place among the sentences of one call
    line: str
    source: SourceSentence
    terms: list[CutTerm]


class SearchTask(NamedTuple):
    """One batch of the decoder, with what steers its search."""

    sentences: list[PreparedSentence]
    trees: Trees
    forced_options: list[ExtraOption]  # the forms of the sentences' terms
    guide: Guide  # towards their near matches in the memory


def run_tasks(
    run: Callable[[SearchTask], dict[int, Result]], tasks: Iterable[SearchTask], threads: int | None
) -> dict[int, Result]:
    """What `run` gives for the sentences of all tasks, by their numbers. A thread takes a task."""
    results: dict[int, Result] = {}
    for of_task in ordered_map(run, tasks, threads):
        results |= of_task
    return results
