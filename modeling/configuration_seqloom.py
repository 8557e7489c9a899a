"""Stands in for the real file, which takes this one's place in a checkpoint."""

from seqloom.configuration.configuration_seqloom import SeqloomConfig

__all__ = ["SeqloomConfig"]
