"""Stages that need a large table, which each worker reads from files for itself."""

from collections.abc import Callable
from threading import Lock
from typing import Any, Generic, TypeVar

import pyarrow as pa

Table = TypeVar("Table")


class LoadingStage(Generic[Table]):
    """The stage `partial(function, load())`, whose `load` is called only where the stage runs.

    A process loads the table for its first batch, and keeps it for as long as it keeps the stage.
    """

    def __init__(
        self, function: Callable[[Table, pa.RecordBatch], pa.RecordBatch], load: Callable[[], Table]
    ) -> None:
        self.func = function  # named as a `partial` names it
        self._load = load
        self._lock = Lock()
        self._table: Table | None = None

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Apply the function to the table and a batch."""
        with self._lock:
            if self._table is None:
                self._table = self._load()
        return self.func(self._table, batch)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the stage without its table."""
        return type(self), (self.func, self._load)
