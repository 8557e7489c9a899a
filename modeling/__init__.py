"""The model. Importing this package registers it with the Auto classes.

The other files here are copied into every checkpoint, so they import only the standard library,
torch, transformers and each other.
"""

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM

from .configuration_seqloom import SeqloomConfig
from .modeling_seqloom import SeqloomForConditionalGeneration

__all__ = ["SeqloomConfig", "SeqloomForConditionalGeneration"]

AutoConfig.register(SeqloomConfig.model_type, SeqloomConfig, exist_ok=True)
AutoModel.register(SeqloomConfig, SeqloomForConditionalGeneration, exist_ok=True)
AutoModelForSeq2SeqLM.register(SeqloomConfig, SeqloomForConditionalGeneration, exist_ok=True)
