"""`seqloom.Translator`: a model that is loaded once, and translates for any number of threads."""

from .planner import TextError
from .translator import Translator

__all__ = ["TextError", "Translator"]
