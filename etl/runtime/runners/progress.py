"""Logs a long job's progress while its results come in."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_REPORT_SECONDS = 30  # between two lines of the log, so that a short job prints none


def with_progress(results: Iterable[Result], sizes: list[int], what: str) -> Iterator[Result]:
    """Yield the results, and now and then log a line such as "40 of 900 sentences done".

    `what` is the plural noun in that line, and `sizes` says how many each result stands for.
    """
    last_report = time.monotonic()
    done = 0
    for result, size in zip(results, sizes, strict=True):
        yield result
        done += size
        if time.monotonic() - last_report > _REPORT_SECONDS:
            log.info("%d of %d %s done", done, sum(sizes), what)
            last_report = time.monotonic()
