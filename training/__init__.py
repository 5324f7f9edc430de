"""Models, and how they are learnt from a data folder."""

from .job import train

__all__ = ["train"]
