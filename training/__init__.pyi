from .counted.arpa_export import export_arpa
from .counted.arpa_import import import_arpa
from .train_job import train

__all__ = ["export_arpa", "import_arpa", "train"]
