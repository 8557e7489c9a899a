"""Registers the installed model with the Auto classes. Checkpoints don't carry this file."""

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM

from seqloom.configuration import SeqloomConfig

from .modeling_seqloom import SeqloomForConditionalGeneration

__all__ = ["SeqloomConfig", "SeqloomForConditionalGeneration"]

AutoConfig.register(SeqloomConfig.model_type, SeqloomConfig, exist_ok=True)
AutoModel.register(SeqloomConfig, SeqloomForConditionalGeneration, exist_ok=True)
AutoModelForSeq2SeqLM.register(SeqloomConfig, SeqloomForConditionalGeneration, exist_ok=True)
