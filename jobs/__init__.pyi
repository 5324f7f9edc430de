from .building.build_job import build
from .demonstration.demo_job import demo
from .experiments.experiment_job import experiment

__all__ = ["build", "demo", "experiment"]
