"""The queue of requests, which worker threads take in batches.

No request is held back to fill a batch. A free worker takes what has arrived while it was busy,
so batches grow with the load. Requests are sorted into lanes by their length, and each lane has its
own workers, so a short request never waits behind long ones.
"""

import asyncio
from bisect import bisect_left
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol

import pyarrow as pa

MAX_QUEUE_CHARACTERS = 1_000_000  # in a lane: a minute or two of work, which few clients await
_BATCH_CHARACTERS = 8_000  # a larger batch is hardly faster, and its first request waits longer
_MIN_WORKERS = 2  # so that one slow request does not hold up its lane
_LANE_CHARACTERS = (1_000, _BATCH_CHARACTERS)  # the longest request of each lane but the last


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
    """How many batches a lane runs at once: one for each core, or as OMP_NUM_THREADS says."""
    return max(pa.cpu_count(), _MIN_WORKERS)


class Batcher:
    """Runs requests in batches. Only the event loop's thread may call it."""

    def __init__(self, workers: int, max_queue: int) -> None:
        self._lanes = [_Lane(workers) for _ in range(len(_LANE_CHARACTERS) + 1)]
        self._max_queue = max_queue

    def submit(
        self, task: Task, items: Sequence[Any], characters: int
    ) -> asyncio.Future[Sequence[Any]]:
        """Queue a request of so many characters. Cancelling its results gives up its place."""
        lane = self._lanes[bisect_left(_LANE_CHARACTERS, characters)]
        queued_requests = sum(len(each.waiting()) for each in self._lanes)
        queued_characters = sum(request.characters for request in lane.waiting())
        if queued_requests >= self._max_queue or queued_characters >= MAX_QUEUE_CHARACTERS:
            raise QueueFullError
        request = _QueuedRequest(
            task, items, characters, asyncio.get_running_loop().create_future()
        )
        lane.add(request)
        return request.results


class _Lane:
    """Requests of about one length, and the workers that run them, the oldest first."""

    def __init__(self, workers: int) -> None:
        self._threads = ThreadPoolExecutor(workers)
        self._max_workers = workers
        self._workers: set[asyncio.Task[None]] = set()
        self._queue: list[_QueuedRequest] = []

    def waiting(self) -> list[_QueuedRequest]:
        """The requests in the queue whose results somebody still waits for."""
        return [request for request in self._queue if not request.results.cancelled()]

    def add(self, request: _QueuedRequest) -> None:
        """Queue a request, and start a worker if one is free."""
        self._queue = [*self.waiting(), request]
        self._workers = {worker for worker in self._workers if not worker.done()}
        if len(self._workers) < self._max_workers:
            self._workers.add(asyncio.create_task(self._work()))

    async def _work(self) -> None:
        """Run batches until the queue is empty."""
        while batch := self._take_batch():
            await self._run(batch)

    def _take_batch(self) -> list[_QueuedRequest]:
        """Take the oldest request out of the queue, and the others with its task that fit."""
        batch: list[_QueuedRequest] = []
        left = []
        characters = 0
        for request in self.waiting():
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
