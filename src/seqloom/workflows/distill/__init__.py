"""`seqloom distill`. `steps.py` shows the order of the work."""

from .command import distill

__all__ = ["distill"]
