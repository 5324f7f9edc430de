"""What the other packages agree on: errors, settings, stored layouts and protocols."""

from .errors import DbicsError, InputError
from .manifest import Manifest

__all__ = ["DbicsError", "InputError", "Manifest"]
