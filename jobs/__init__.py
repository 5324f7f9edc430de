"""What chains jobs: the `dbics` command, experiments, and the scripts for `spark-submit`.

The public names are listed in `__init__.pyi`, and each is imported when it is first used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
