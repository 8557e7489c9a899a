"""`seqloom train`. `steps.py` shows the order of the work."""

from .command import train

__all__ = ["train"]
