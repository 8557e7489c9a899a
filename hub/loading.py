"""Loads a checkpoint from a folder or the Hub. The code inside the checkpoint is never run."""

import json
import logging
import os
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from transformers import (
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    GenerationConfig,
    PreTrainedTokenizerBase,
)
from transformers.utils.logging import set_tqdm_hook

from seqloom.common.damaged_files import TOKENIZER_FILES, VOCABULARIES, find_damage
from seqloom.common.errors import InputError, require_extra
from seqloom.common.files import first_line
from seqloom.modeling import SeqloomForConditionalGeneration

from .convert.from_transformers import from_stock, is_sinusoid_table, retie_output_layer
from .locating import (
    GENERATION,
    damaged_model,
    is_stock,
    locate,
    locate_any,
    warn_of_missing_settings,
)
from .locating import hub_source as hub_source
from .model_files import WEIGHT_FILES, needs_sentencepiece
from .run_record import vocabulary_file
from .tokenizer_check import check_tokenizer

logger = logging.getLogger(__name__)

Name = str | os.PathLike[str]
Loaded = tuple[SeqloomForConditionalGeneration, PreTrainedTokenizerBase]

# transformers patches torch and its own classes while it loads a model. Two loads at once leave
# the patches in place, which breaks weight tying for the rest of the process.
_LOADING = threading.Lock()


def load_checkpoint(name: Name, **overrides: Any) -> Loaded:
    """Load a seqloom model and its tokenizer. `overrides` go to `from_pretrained`."""
    return load_located(locate(name), name, **overrides)


def load_located(folder: Path, name: Name, **overrides: Any) -> Loaded:
    """`load_checkpoint`, from the folder that `locate` gave for `name`."""
    with _loading():
        return _load_ours(folder, name, overrides)


def load_any(name: Name, **overrides: Any) -> tuple[Loaded, Path]:
    """Load a seqloom model, or convert a stock transformers model. Also return its folder."""
    folder = locate_any(name)
    load = _load_stock if is_stock(folder) else _load_ours
    with _loading():
        return load(folder, name, overrides), folder


@contextmanager
def _loading() -> Iterator[None]:
    """One load at a time, and without transformers' progress bar."""
    with _LOADING:
        own_hook = set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
        try:
            yield
        finally:
            set_tqdm_hook(own_hook)


def _load_ours(folder: Path, name: Name, overrides: dict[str, Any]) -> Loaded:
    tokenizer = _tokenizer(folder, name)
    # Otherwise a config could name an attention kernel, which transformers would download and run.
    options = {"use_safetensors": True, "attn_implementation": "sdpa"} | overrides
    model = _model(SeqloomForConditionalGeneration, folder, name, **options)
    check_tokenizer(tokenizer, model.config, folder, name)
    warn_of_missing_settings(folder, name)
    return model, tokenizer


def _load_stock(folder: Path, name: Name, overrides: dict[str, Any]) -> Loaded:
    """Load with the model's own class, which can read its older file formats, and convert."""
    if _has_two_vocabularies(folder):
        raise InputError(
            f"Can't convert {name}: it has a vocabulary for each language, and a seqloom model "
            "has one for both. Use it with transformers, or choose a model with one vocabulary."
        )
    tokenizer, dtype = _tokenizer(folder, name), overrides.pop("dtype", "auto")
    options = {"dtype": dtype, "weights_only": True, "attn_implementation": "eager"}
    with _without_load_report():
        stock = _model(AutoModelForSeq2SeqLM, folder, name, **options)
    if retie_output_layer(stock):
        logger.warning(
            "%s holds an lm_head.weight that differs from the embeddings, to which its config.json "
            'ties it. It is ignored. To use it, set "tie_word_embeddings" to false there.',
            name,
        )
    try:
        model = from_stock(stock, **overrides)
    except InputError as error:
        raise InputError("Can't convert %s: %s.", name, error) from error
    check_tokenizer(tokenizer, model.config, folder, name)
    return model, tokenizer


def _has_two_vocabularies(folder: Path) -> bool:
    """Whether this is such a Marian. Its tokenizer may not load, so only the settings are read."""

    def setting(file: str, name: str) -> Any:
        with suppress(OSError, ValueError, AttributeError):  # loading will name a damaged file
            return json.loads((folder / file).read_bytes()).get(name)

    shared = setting("config.json", "share_encoder_decoder_embeddings")
    return shared is False or bool(setting("tokenizer_config.json", "separate_vocabs"))


@contextmanager
def _without_load_report() -> Iterator[None]:
    """Hide transformers' warnings of missing and untied weights, which seqloom handles itself."""
    theirs = logging.getLogger("transformers.modeling_utils")

    def errors_only(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR

    theirs.addFilter(errors_only)
    try:
        yield
    finally:
        theirs.removeFilter(errors_only)


def _model(kind: Any, folder: Path, name: Name, **options: Any) -> Any:
    try:
        if (folder / GENERATION).exists():  # the model would ignore a damaged one
            GenerationConfig.from_pretrained(folder)
        model, report = kind.from_pretrained(
            folder,
            trust_remote_code=False,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # so that the report names them
            **options,
        )
    except Exception as error:  # a damaged file can cause any type of exception
        cause = find_damage(folder, [GENERATION, WEIGHT_FILES]) or first_line(error)
        raise damaged_model(name, cause) from error
    for problem, weights in (
        ("is missing", report["missing_keys"]),
        ("is left over", report["unexpected_keys"]),
        ("has another shape", [weight for weight, *_ in report["mismatched_keys"]]),
    ):
        if weights := [each for each in weights if not is_sinusoid_table(each, model.config)]:
            raise damaged_model(
                name, f"its weights and config.json disagree: {min(weights)} {problem}"
            )
    return model


def _tokenizer(folder: Path, name: Name) -> PreTrainedTokenizerBase:
    # Without a file, a stock family's tokenizer class would silently use an empty vocabulary.
    patterns = VOCABULARIES if is_stock(folder) else ["tokenizer_config.json"]
    if not _has_any(folder, patterns):
        raise InputError(f"{name} has no tokenizer. Add it with tokenizer.save_pretrained().")
    if needs_sentencepiece(folder):
        require_extra("sentencepiece", f"The tokenizer of {name}")
    try:
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # a damaged file can cause any type of exception
        cause = find_damage(folder, TOKENIZER_FILES) or _tokenizer_mismatch(folder, error)
        raise damaged_model(f"the tokenizer of {name}", cause) from error


def _tokenizer_mismatch(folder: Path, error: Exception) -> str:
    """Explain why a tokenizer doesn't load although each of its files can be read."""
    if (file := vocabulary_file(folder)) is not None:
        return f"{file.name} may be another model's: {first_line(error)}"
    return first_line(error) if _has_any(folder, VOCABULARIES) else "tokenizer.json is missing"


def _has_any(folder: Path, patterns: Collection[str]) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)
