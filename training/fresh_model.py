"""The untrained model that `train` starts from."""

from transformers import PreTrainedTokenizerBase

from seqloom.configuration import PRESETS
from seqloom.modeling import SeqloomConfig, SeqloomForConditionalGeneration

from .schedule import USUAL_MINUTES

DROPOUT = 0.2  # what the config hands on to later fine-tuning, if the run's own rate rises
GPU_SPEED = 30  # against two CPU cores; a rule of thumb
# The bytes of text and the minutes on a CPU from which each is chosen.
_THRESHOLDS = {"base": (200e6, 1800), "small": (20e6, 480), "tiny": (2e6, 30), "mini": (0, 0)}


def choose_preset(corpus_bytes: int, minutes: float | None, device: str) -> str:
    """The largest that has both text and time enough."""
    time = (minutes or USUAL_MINUTES) * (1 if device == "cpu" else GPU_SPEED)
    return next(
        name
        for name, (fewest_bytes, least_time) in _THRESHOLDS.items()
        if corpus_bytes >= fewest_bytes and time >= least_time
    )


def fresh_model(
    preset: str, tokenizer: PreTrainedTokenizerBase, dropout: float | None
) -> SeqloomForConditionalGeneration:
    """The preset's shape, always pre-norm: post-norm needs a far lower rate than the recipe's."""
    start = tokenizer.bos_token_id
    config = SeqloomConfig.from_preset(
        preset,
        norm_placement="pre",
        linear_bias=False,
        init_std=0.45 / PRESETS[preset]["d_model"] ** 0.5,  # small, so less is there to unlearn
        dropout=DROPOUT if dropout is None else dropout,
        vocab_size=max(tokenizer.get_vocab().values()) + 1,
        bos_token_id=start,
        decoder_start_token_id=tokenizer.pad_token_id if start is None else start,
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
    )
    return SeqloomForConditionalGeneration(config)
