"""`seqloom convert`: imports a stock model, or exports a model to another format."""

import logging
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from seqloom.common.atomic import whole_folder
from seqloom.common.errors import InputError, Option, require_extra
from seqloom.common.text_files import StrPath
from seqloom.hub.card.authorship import license_of
from seqloom.hub.card.metadata import CardMetadata
from seqloom.hub.card.write import CARD, write_card
from seqloom.hub.convert.language_pair import (
    choose_direction,
    open_choice,
    record_languages,
    report_direction,
)
from seqloom.hub.convert.to_transformers import to_stock
from seqloom.hub.loading import hub_source, load_any
from seqloom.hub.model_files import legal_files
from seqloom.hub.run_record import write_record

logger = logging.getLogger(__name__)

FORMATS = ("seqloom", "transformers", "ctranslate2", "onnx")


@dataclass(frozen=True)
class ConvertResult:
    output: Path
    format: str
    parameters: int


def convert(
    source: StrPath,
    output: StrPath,
    *,
    to: str = "seqloom",
    web: bool = False,
    source_language: str | None = None,
    target_language: str | None = None,
    source_prefix: str | None = None,
) -> ConvertResult:
    """Write a model in another format, with its tokenizer and its generation settings.

    Args:
        source: A folder or Hub id: of a seqloom model, or of Marian, BART, Pegasus, T5, Flan-T5,
            M2M100 or NLLB.
        output: A new or empty folder. Nothing is left in it if the conversion fails.
        to: "seqloom", "transformers" for a stock class, "ctranslate2" for a folder that
            translates without torch, or "onnx".
        web: With "onnx": also make the folder a static site that translates in the browser.
        source_language: For a multilingual model, the language to read: a code or a name.
        target_language: The language to write.
        source_prefix: Text to put before each source, such as "summarize: ".
    """
    if to not in FORMATS:
        raise InputError("%s must be one of %s, but is %r.", Option("to"), ", ".join(FORMATS), to)
    if to == "ctranslate2":
        require_extra("ctranslate2", Option("to", "ctranslate2"))
    if to == "onnx":
        require_extra("onnx", Option("to", "onnx"))
    elif web:
        raise InputError("%s needs %s.", Option("web", True), Option("to", "onnx"))
    about, output = CardMetadata.checked(None, source_language, target_language, None), Path(output)

    with whole_folder(output) as place:
        (model, tokenizer), origin = load_any(source)
        choose_direction(model, tokenizer, about, source_prefix)
        if about.source_language or about.target_language or source_prefix is not None:
            record_languages(model.config, about)
        if options := open_choice(model, tokenizer, source_prefix):
            logger.warning("%s knows many languages, and none is chosen. Give %s.", source, options)
        report_direction(model, tokenizer)
        try:
            _save(model, tokenizer, place, to, web)
        except InputError as error:
            raise InputError("Can't convert %s to %s: %s.", source, to, error) from error
        for file in legal_files(origin):
            shutil.copyfile(file, place / file.name)
        if to == "seqloom":
            remote = hub_source(source)
            record = {
                "about": asdict(about) | {"license": license_of(origin / CARD)},
                "base_model": remote and remote[0],
                "converted_from": remote[0] if remote else origin.resolve().name,
            }
            write_record(place, record)
            write_card(place, record, output.resolve().name)
    return ConvertResult(output, to, model.num_parameters())


def _save(model: Any, tokenizer: Any, place: Path, to: str, web: bool) -> None:
    if to == "ctranslate2":
        from seqloom.engines.export import export_deployable  # which needs ctranslate2

        export_deployable(model, tokenizer, place)
        return
    tokenizer.save_pretrained(place)
    if to == "onnx":
        from seqloom.hub.convert.onnx.save import save_onnx  # which needs the extra

        save_onnx(model, tokenizer, place, web)
    else:
        (to_stock(model) if to == "transformers" else model).save_pretrained(place)
