"""Models, and how they are learnt from a data folder."""

import os
from typing import TYPE_CHECKING

from ..etl.runtime.lazy_exports import LazyExports

# PyTorch's threads would spin while they wait, and so starve the one that they wait for whenever
# another program takes a core. OpenMP reads this when torch is first imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

__all__ = ["export_arpa", "import_arpa", "train"]

if TYPE_CHECKING:
    from .counted.arpa_export import export_arpa
    from .counted.arpa_import import import_arpa
    from .train_job import train
else:
    _exports = LazyExports(
        __name__,
        {
            "export_arpa": ".counted.arpa_export",
            "import_arpa": ".counted.arpa_import",
            "train": ".train_job",
        },
    )
    __getattr__ = _exports.load
    __dir__ = _exports.names
