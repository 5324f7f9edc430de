"""How the processes that dbics starts collect their garbage."""

import atexit
import gc

# Python's own 700 has the collector walk the libraries' modules, and a shard's tokens, many times.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def collect_garbage_rarely() -> None:
    """Spare a process of dbics's own most of the garbage collector's walks."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # spares a last walk through all that the exit will free anyway
