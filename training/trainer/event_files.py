"""TensorBoard's event files, from which it charts a run while that goes on."""

from importlib.util import find_spec

from upath import UPath

from ...etl.runtime.files.paths import resolved
from ...etl.runtime.files.work_folders import work_beside
from ...schemas.errors import DbicsError


def check_event_folder(folder: UPath, out: UPath) -> None:
    """Refuse event files if TensorBoard is missing, or if they would lie in the model's folder."""
    if not find_spec("tensorboard"):
        raise DbicsError("TensorBoard is not installed: add dbics's `tensorboard` extra")
    enclosing = [resolved(folder), *resolved(folder).parents]
    if resolved(out) in enclosing or work_beside(resolved(out)) in enclosing:
        raise DbicsError(f"{folder} is inside the model's folder: keep TensorBoard's files apart")


class EventFile:
    """A new event file in a folder. Without a folder, nothing is written.

    TensorBoard drops what earlier files there hold of the steps after `steps_done`, so a resumed
    run shows as one line.
    """

    def __init__(self, folder: UPath | None, steps_done: int) -> None:
        self._writer = None
        if folder:
            from torch.utils.tensorboard import SummaryWriter

            self._writer = SummaryWriter(str(folder), purge_step=steps_done + 1)

    def add(self, step: int, figures: dict[str, float]) -> None:
        """Write the figures of a step, by their tags."""
        if self._writer:
            for tag, value in figures.items():
                self._writer.add_scalar(tag, value, step)

    def flush(self) -> None:
        """Put all that has been added into the file."""
        if self._writer:
            self._writer.flush()

    def close(self) -> None:
        """Finish the file."""
        if self._writer:
            self._writer.close()
