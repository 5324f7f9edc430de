"""The curve of the loss over a run of training, which is stored with the model for its report."""

import json

import numpy as np
from upath import UPath

from ...etl.runtime.files.outputs import atomic_write

_CURVE_FILE = "curve.json"
_POINTS = 50  # enough for a smooth chart


class LossCurve:
    """The mean training loss in each of `_POINTS` equal stretches of a run of so many steps."""

    def __init__(self, steps: int, epochs: float) -> None:
        self._steps = steps
        self._epochs = epochs
        # [points, 3]: for each stretch, the sums of its step numbers, of their losses, and of ones
        self.sums = np.zeros((_POINTS, 3))

    def add(self, step: int, loss: float) -> None:
        """Record the loss of a step, whose number counts from 1."""
        point = (step - 1) * _POINTS // self._steps
        self.sums[point] += (step, loss, 1)

    def save(self, folder: UPath) -> None:
        """Write the curve to a model's folder, as pairs of epochs done and mean loss for a unit."""
        points = []
        for step_sum, loss_sum, step_count in self.sums.tolist():
            if step_count:
                epochs_done = step_sum / step_count * self._epochs / self._steps
                points.append((epochs_done, loss_sum / step_count))
        with atomic_write(folder / _CURVE_FILE) as file:
            file.write(json.dumps(points).encode())


def load_curve(folder: UPath) -> list[list[float]]:
    """A model's pairs of epochs done and training loss. A counted model has none."""
    path = folder / _CURVE_FILE
    return json.loads(path.read_bytes()) if path.is_file() else []
