"""The server's queue, with tasks that record their batches."""

import asyncio
from dataclasses import dataclass, field
from threading import Event

import pytest

from dbics.jobs.serving.batching import MAX_QUEUE_CHARACTERS, Batcher, QueueFullError


@dataclass
class Dividing:
    dividend: int
    batches: list = field(default_factory=list, compare=False)

    def run(self, items):
        self.batches.append(items)
        return [self.dividend // item for item in items]


def results_of(*requests):
    async def submit_all():
        batcher = Batcher(workers=1, max_queue=10)
        futures = [batcher.submit(*request) for request in requests]
        return await asyncio.gather(*futures, return_exceptions=True)

    return asyncio.run(submit_all())


def test_waiting_requests_with_one_task_share_a_batch():
    task, other = Dividing(12), Dividing(100)
    results = results_of((task, [1, 2], 1), (other, [5], 1), (task, [3], 1), (task, [4], 10**5))
    assert results == [[12, 6], [20], [4], [3]]
    assert (sorted(task.batches), other.batches) == ([[1, 2, 3], [4]], [[5]])


def test_a_short_request_passes_long_ones_that_fill_their_lane():
    finished = Event()

    class Waiting:
        def run(self, items):
            return [finished.wait(60)]

    async def overtake():
        batcher = Batcher(workers=1, max_queue=10)
        lengths = [5_000, 5_000, 50_000, MAX_QUEUE_CHARACTERS]
        long = [batcher.submit(Waiting(), [1], characters) for characters in lengths]
        short = await batcher.submit(Dividing(12), [3], 20)
        finished.set()
        return short, await asyncio.gather(*long)

    assert asyncio.run(overtake()) == ([4], [[True]] * 4)


def test_a_bad_request_fails_alone():
    task = Dividing(12)
    first, bad, last = results_of((task, [1], 1), (task, [2, 0], 1), (task, [3], 1))
    assert task.batches[0] == [1, 2, 0, 3]
    assert (first, type(bad), last) == ([12], ZeroDivisionError, [4])


@pytest.mark.parametrize(("max_queue", "characters"), [(1, 1), (10, MAX_QUEUE_CHARACTERS)])
def test_a_cancelled_request_makes_room_in_a_full_queue(max_queue, characters):
    task = Dividing(12)

    async def overfill():
        batcher = Batcher(workers=1, max_queue=max_queue)
        abandoned = batcher.submit(task, [1], characters)
        with pytest.raises(QueueFullError):
            batcher.submit(task, [2], characters)
        abandoned.cancel()
        return await batcher.submit(task, [3], characters)

    assert asyncio.run(overfill()) == [4]
    assert task.batches == [[3]]
