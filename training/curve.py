"""The loss over a run of training, which is stored with the model."""

import json

import numpy as np
from upath import UPath

from ..etl.runtime.files.outputs import atomic_write

_CURVE, _POINTS = "curve.json", 50


class Curve:
    def __init__(self, steps: int, epochs: int) -> None:
        self._steps, self._epochs = steps, epochs
        self.sums = np.zeros((_POINTS, 3))  # steps taken, loss, count

    def add(self, done: int, loss: float) -> None:
        self.sums[(done - 1) * _POINTS // self._steps] += done, loss, 1

    def save(self, folder: UPath) -> None:
        """Pairs of epochs done and mean loss for a unit."""
        sums = (point for point in self.sums.tolist() if point[2])
        points = [(done / n * self._epochs / self._steps, loss / n) for done, loss, n in sums]
        with atomic_write(folder / _CURVE) as file:
            file.write(json.dumps(points).encode())


def load_curve(folder: UPath) -> list[list[float]]:
    """A counted model has none."""
    return json.loads((folder / _CURVE).read_bytes()) if (folder / _CURVE).is_file() else []
