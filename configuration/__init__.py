"""The model's configuration and its presets."""

from .configuration_seqloom import PRESETS, TEXT_RULES, SeqloomConfig

__all__ = ["PRESETS", "TEXT_RULES", "SeqloomConfig"]
