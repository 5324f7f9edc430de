"""Models, and how they are learnt from a data folder.

The public names are listed in `__init__.pyi`, and each is imported when it is first used.
"""

import os

import lazy_loader

# PyTorch's threads would spin while they wait, and so starve the one that they wait for whenever
# another program takes a core. OpenMP reads this when torch is first imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
