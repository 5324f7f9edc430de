"""Parallel versions of `map` for one machine, which hold only a few items at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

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

    parallel = Parallel(max(processes, 1), return_as="generator", batch_size=1)
    return parallel(map(delayed(function), items))
