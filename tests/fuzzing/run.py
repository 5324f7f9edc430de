"""Gives each reader mutated files, under caps on memory and time. Each is read or refused.

    NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=build/checked python -m tests.fuzzing.run SECONDS [NAME...]

The variables make every kernel check its indices, and keep those kernels out of the usual cache.
"""

import faulthandler
import logging
import random
import resource
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from dbics.schemas import DbicsError
from tests.fuzzing.mutation import mutated
from tests.fuzzing.readers import RESEARCH_READERS
from tests.fuzzing.user_files import USER_READERS
from tests.stored.samples import ARCHIVES, unpacked
from tests.writing import write

READERS = RESEARCH_READERS | USER_READERS
_MOST_BYTES, _MOST_SECONDS = 6 << 30, 300


def try_case(name, seed, sample):
    """Whether the files were read. Seed 0 leaves them whole."""
    (files, use), rng = READERS[name], random.Random(seed)
    victim = rng.choice([*files]) if seed else None
    with tempfile.TemporaryDirectory() as folder:
        paths = {
            role: write(Path(folder, role), mutated(text.encode(), rng) if role == victim else text)
            for role, text in files.items()
        }
        try:
            use(paths, sample, Path(folder, "out"), rng)
        except DbicsError:
            return False
    return True


def fuzz(name, seconds, sample):
    outcomes, spent, slowest = Counter(), 0, 0
    while spent < seconds:
        seed, began = outcomes.total(), time.monotonic()
        faulthandler.dump_traceback_later(_MOST_SECONDS, exit=True)
        try:
            outcomes["read" if try_case(name, seed, sample) else "refused"] += 1
        except Exception:
            outcomes["failed"] += 1
            print(f"{name}, seed {seed}: {traceback.format_exc(-2)}")
        taken = time.monotonic() - began if seed else 0  # the first may compile
        spent, slowest = spent + min(taken, 1), max(slowest, taken)
    print(name, dict(outcomes), f"slowest {slowest:.1f} s", flush=True)
    return outcomes["failed"]


if __name__ == "__main__":
    logging.disable()
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    with tempfile.TemporaryDirectory() as work:
        sample = unpacked(ARCHIVES[-1], Path(work))
        failures = sum(fuzz(name, float(sys.argv[1]), sample) for name in sys.argv[2:] or READERS)
    sys.exit(bool(failures))
