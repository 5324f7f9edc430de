"""Deals a job's items out to the tasks of a cluster, so that the tasks take equally long."""

import heapq
from collections.abc import Sequence
from math import ceil

# About the most items in a task. More would spread a task's own cost further, and lose more work
# with an executor.
_ITEMS_PER_TASK = 16


def deal(sizes: Sequence[int], cores: int) -> list[list[int]]:
    """The indices of each task's items, in rising order, given every item's size.

    The tasks fill the cores a whole number of times. No task can end before the largest item has,
    so there are never more of them than have that much to do. Each item, from the largest down,
    goes to the task that has the least so far.
    """
    waves = ceil(len(sizes) / (_ITEMS_PER_TASK * cores))
    task_count = min(waves * cores, ceil(sum(sizes) / max(sizes)))
    tasks: list[list[int]] = [[] for _ in range(task_count)]
    loads = [(0, task) for task in range(task_count)]  # a heap
    for item in sorted(range(len(sizes)), key=lambda item: -sizes[item]):
        load, task = loads[0]
        tasks[task].append(item)
        heapq.heapreplace(loads, (load + sizes[item], task))
    return [sorted(items) for items in tasks]
