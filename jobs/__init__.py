"""What chains stages: the `dbics` command, experiments, and the scripts for `spark-submit`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .demonstration.demo_job import demo
    from .experiments.experiment_job import experiment

__all__ = ["demo", "experiment"]

_HOMES = {"demo": ".demonstration.demo_job", "experiment": ".experiments.experiment_job"}


def __getattr__(name: str) -> Any:
    """They load when first used, so that `dbics --help`, which imports this package, is quick."""
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(_HOMES[name], __name__), name)
