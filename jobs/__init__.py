"""What chains stages: the `dbics` command, the demo, and the scripts for `spark-submit`."""

from .demo.job import demo

__all__ = ["demo"]
