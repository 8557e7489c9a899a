"""Writes a model in the layout that transformers.js and ONNX Runtime load."""

import json
import logging
from pathlib import Path
from typing import Any

from seqloom.common.errors import InputError
from seqloom.modeling import SeqloomConfig, SeqloomForConditionalGeneration

from .graphs import decoder_graph, encoder_graph
from .libraries import add_libraries
from .site import check_site, default_prefix, write_site
from .tokenizer_file import from_sentencepiece
from .weights import quantized, without_transposes, write_graph

logger = logging.getLogger(__name__)

_GRAPHS = {"encoder_model": encoder_graph, "decoder_model_merged": decoder_graph}
_KEPT_FIELDS = (
    *("vocab_size", "d_model", "encoder_layers", "decoder_layers", "max_position_embeddings"),
    *("is_encoder_decoder", "bos_token_id", "decoder_start_token_id", "eos_token_id"),
    *("pad_token_id", "source_language", "target_language", "source_prefix", "directions"),
)


def save_onnx(
    model: SeqloomForConditionalGeneration, tokenizer: Any, folder: Path, web: bool
) -> None:
    """Export `model`, which becomes fp32, to a folder that already has its tokenizer.

    An `InputError` gives the obstacle as a clause, for the caller's message.
    """
    _add_tokenizer_file(tokenizer, folder / "tokenizer.json", web)
    if web:  # before the slow part
        check_site(model, tokenizer)
        add_libraries(folder)
    model.float()
    model.config._attn_implementation = "eager"  # exported sdpa would rescale every cached key
    (folder / "onnx").mkdir()
    external = {}
    for name, trace in _GRAPHS.items():
        graph = without_transposes(trace(model))
        for file, form in ((f"{name}.onnx", graph), (f"{name}_quantized.onnx", quantized(graph))):
            external[file] = write_graph(form, folder / "onnx" / file)
    config = json.dumps(_config(model.config, external), indent=2, ensure_ascii=False)
    (folder / "config.json").write_text(config + "\n", "utf-8")
    model.generation_config.save_pretrained(folder)
    if web:
        write_site(model, tokenizer, folder)


def _add_tokenizer_file(tokenizer: Any, file: Path, is_needed: bool) -> None:
    if file.exists():
        return
    problem = f"its {type(tokenizer).__name__} has no {file.name}, which transformers.js needs"
    if (built := from_sentencepiece(tokenizer)) is not None:
        built.save(str(file))
    elif is_needed:
        raise InputError(problem)
    else:
        logger.warning("The model will run in ONNX Runtime only: %s.", problem)


def _config(config: SeqloomConfig, external: dict[str, bool]) -> dict[str, Any]:
    return {
        # transformers.js refuses a type that it doesn't know. It takes only the names of the
        # inputs and outputs from this one.
        "model_type": "marian",
        **{name: getattr(config, name) for name in _KEPT_FIELDS},
        "encoder_attention_heads": config.num_attention_heads,
        "decoder_attention_heads": config.num_attention_heads,
        "prefix": default_prefix(config),  # its pipelines put this before each source
        "transformers.js_config": {"use_external_data_format": external},
    }
