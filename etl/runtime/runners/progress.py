"""A line in the log now and then, while a long job's results come in."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_REPORT_SECONDS = 30


def with_progress(results: Iterable[Result], sizes: list[int], what: str) -> Iterator[Result]:
    """`sizes` says how many of `what` each result stands for."""
    reported, done = time.monotonic(), 0
    for result, size in zip(results, sizes, strict=True):
        yield result
        done += size
        if time.monotonic() - reported > _REPORT_SECONDS:
            log.info("%d of %d %s done", done, sum(sizes), what)
            reported = time.monotonic()
