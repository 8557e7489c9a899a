"""The untrained model that `train` starts from."""

from transformers import PreTrainedTokenizerBase

from seqloom.modeling import SeqloomConfig, SeqloomForConditionalGeneration


def fresh_model(
    preset: str, tokenizer: PreTrainedTokenizerBase, dropout: float
) -> SeqloomForConditionalGeneration:
    """The preset's shape, always pre-norm: post-norm needs a far lower rate than the recipe's."""
    start = tokenizer.bos_token_id
    config = SeqloomConfig.from_preset(
        preset,
        norm_placement="pre",
        linear_bias=False,
        dropout=dropout,
        vocab_size=max(tokenizer.get_vocab().values()) + 1,
        bos_token_id=start,
        decoder_start_token_id=tokenizer.pad_token_id if start is None else start,
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
    )
    return SeqloomForConditionalGeneration(config)
