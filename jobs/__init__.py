"""What chains stages: the `dbics` command, experiments, and the scripts for `spark-submit`."""

from typing import TYPE_CHECKING

from ..etl.runtime.lazy_exports import LazyExports

__all__ = ["build", "demo", "experiment"]

if TYPE_CHECKING:
    from .building.build_job import build
    from .demonstration.demo_job import demo
    from .experiments.experiment_job import experiment
else:
    _exports = LazyExports(
        __name__,
        {
            "build": ".building.build_job",
            "demo": ".demonstration.demo_job",
            "experiment": ".experiments.experiment_job",
        },
    )
    __getattr__ = _exports.load
    __dir__ = _exports.names
