"""The queue of requests, which worker threads take in batches.

No request is held back to fill a batch. A free worker takes what has arrived while it was busy,
so batches grow with the load.
"""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol

import pyarrow as pa

MAX_QUEUE_CHARACTERS = 1_000_000  # a minute or two of work; by then most clients have given up
_BATCH_CHARACTERS = 8_000  # a larger batch is hardly faster, and its first request waits longer
_MIN_WORKERS = 2  # so that one long request does not hold up all others


class Task(Protocol):
    """What is to be done with a request's items. Requests whose tasks are equal share a batch."""

    def run(self, items: list[Any]) -> Sequence[Any]:
        """The result for each item."""


class QueueFullError(Exception):
    """A request for which the queue has no room."""


@dataclass(frozen=True, eq=False)
class _QueuedRequest:
    """A request in the queue."""

    task: Task
    items: Sequence[Any]
    characters: int
    results: asyncio.Future[Sequence[Any]]


def worker_count() -> int:
    """How many batches to run at once: one for each core, or as many as OMP_NUM_THREADS says."""
    return max(pa.cpu_count(), _MIN_WORKERS)


class Batcher:
    """Runs requests in batches, the oldest first. Only the event loop's thread may call it."""

    def __init__(self, workers: int, max_queue: int) -> None:
        self._threads = ThreadPoolExecutor(workers)
        self._max_workers = workers
        self._max_queue = max_queue
        self._workers: set[asyncio.Task[None]] = set()
        self._queue: list[_QueuedRequest] = []

    def submit(
        self, task: Task, items: Sequence[Any], characters: int
    ) -> asyncio.Future[Sequence[Any]]:
        """Queue a request of so many characters. Cancelling its results gives up its place."""
        self._drop_cancelled()
        queued_characters = sum(request.characters for request in self._queue)
        if len(self._queue) >= self._max_queue or queued_characters >= MAX_QUEUE_CHARACTERS:
            raise QueueFullError
        request = _QueuedRequest(
            task, items, characters, asyncio.get_running_loop().create_future()
        )
        self._queue.append(request)
        self._workers = {worker for worker in self._workers if not worker.done()}
        if len(self._workers) < self._max_workers:
            self._workers.add(asyncio.create_task(self._work()))
        return request.results

    async def _work(self) -> None:
        """Run batches until the queue is empty."""
        while batch := self._take_batch():
            await self._run(batch)

    def _drop_cancelled(self) -> None:
        """Take the requests out of the queue whose results nobody waits for any more."""
        self._queue = [request for request in self._queue if not request.results.cancelled()]

    def _take_batch(self) -> list[_QueuedRequest]:
        """Take the oldest request out of the queue, and the others with its task that fit."""
        self._drop_cancelled()
        batch: list[_QueuedRequest] = []
        left = []
        characters = 0
        for request in self._queue:
            fits = characters + request.characters <= _BATCH_CHARACTERS
            if not batch or (fits and request.task == batch[0].task):
                batch.append(request)
                characters += request.characters
            else:
                left.append(request)
        self._queue = left
        return batch

    async def _run(self, batch: list[_QueuedRequest]) -> None:
        """Give each request its results. If the batch fails, each of them is tried alone."""
        items = [item for request in batch for item in request.items]
        try:
            results = await asyncio.wrap_future(self._threads.submit(batch[0].task.run, items))
        except Exception as error:
            if len(batch) > 1:
                for request in batch:
                    await self._run([request])
            elif not batch[0].results.cancelled():
                batch[0].results.set_exception(error)
            return
        start = 0
        for request in batch:
            end = start + len(request.items)
            if not request.results.cancelled():
                request.results.set_result(results[start:end])
            start = end
