"""Parallel versions of `map` for one machine, which hold only a few items at a time."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

from .garbage import collect_garbage_rarely

Item = TypeVar("Item")
Result = TypeVar("Result")


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """Apply a function to the items on a pool of threads, and yield the results in order.

    By default there is a thread for each core, or as many as OMP_NUM_THREADS says.
    """
    threads = threads or pa.cpu_count()
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def process_map(
    function: Callable[[Item], Result], items: Iterable[Item], processes: int
) -> Iterator[Result]:
    """Apply a function to the items in worker processes, and yield the results in order.

    The function must pickle. The workers share the cores out among their own threads.
    """
    from joblib import Parallel, delayed

    # joblib replaces a worker whose caches have grown by 300 MB, and loses no work by that.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="joblib")
    parallel = Parallel(
        max(processes, 1), return_as="generator", batch_size=1, initializer=collect_garbage_rarely
    )
    return parallel(map(delayed(function), items))
