"""The model's configuration and its presets."""

from .configuration_seqloom import PRESETS, SeqloomConfig

__all__ = ["PRESETS", "SeqloomConfig"]
