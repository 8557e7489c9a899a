"""`seqloom serve`"""

import logging
import os
from collections.abc import Iterable
from contextlib import closing

from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath
from seqloom.common.search_options import search_options
from seqloom.corpus.columns import Column
from seqloom.corpus.direction import UNKNOWN
from seqloom.corpus.glossary_file import Terms, read_glossary
from seqloom.memory.read import read_memory
from seqloom.modeling.text.glossary import Patterns

from .access import KEY_VARIABLE, Access
from .app import create_app
from .downloads import Downloads
from .limits import Limits
from .listening import http_server, listen, short_pauses, url_of
from .memory_file import MemoryFile
from .models import Model, model_names
from .pairs import Pairs
from .service import Service

logger = logging.getLogger(__name__)


def serve(
    *models: StrPath,
    host: str = "127.0.0.1",
    port: int = 8000,
    api_key: str | None = None,
    allow_anyone: bool = False,
    allow_origin: Iterable[str] = (),
    allow_host: Iterable[str] = (),
    allow_corrections: bool = False,
    memory: StrPath | None = None,
    memory_source: Column | None = None,
    memory_target: Column | None = None,
    glossary: Terms | None = None,
    glossary_source: Column | None = None,
    glossary_target: Column | None = None,
    glossary_subset: str | None = None,
    keep: Patterns | None = None,
    split_sentences: bool | None = None,
    normalize: bool | None = None,
    beams: int | None = None,
    engine: str = "auto",
    device: str | None = None,
    precision: str = "auto",
    max_characters: int = Limits.max_characters,
    max_upload_mb: int = Limits.max_upload_mb,
    max_queue: int = Limits.max_queue,
    downloads: StrPath | None = None,
) -> None:
    """Translate over HTTP, and on a page, until Ctrl-C or SIGTERM. Accepted requests are finished.

    Args:
        models: Folders or Hub ids. A request goes to the first that has its languages.
        host: The address to listen on. Any but a loopback one needs `api_key` or `allow_anyone`.
        port: 0 takes any free one. The URL is logged.
        api_key: What clients must send to translate or to write. By default SEQLOOM_API_KEY.
        allow_anyone: Serve other machines without a key.
        allow_origin: Other sites whose pages may call the server, or "*" for all.
        allow_host: The DNS names that a server without a key answers to.
        allow_corrections: Let clients add to `memory`, which is created if need be.
        memory: Approved translations for the languages that it names, or else for the first pair.
        memory_source: Its column or language of sources, if the choice would be a guess.
        memory_target: Its column or language of translations.
        glossary: Terms and what they must become, for the first model's first pair of languages.
        glossary_source: That file's column of terms, if the choice would be a guess.
        glossary_target: Its column of translations.
        glossary_subset: Its sheet, if it is a workbook.
        keep: Regular expressions for text that must stay as it is.
        split_sentences: Translate sentence by sentence, or not. By default each model says.
        normalize: Apply the text rules for case, names and so on. By default each model says.
        beams: The width of the search; 1 is greedy. By default each model's own.
        engine: What runs the models, as for `Translator`.
        device: Such as "cpu" or "cuda:1". By default a GPU other than Apple's, or the CPU.
        precision: "fp32", "bf16", "int8", or "auto" for the fastest that keeps the quality.
        max_characters: In the texts of a request. A document may have 20 times as many.
        max_upload_mb: The size of a document.
        max_queue: Requests that may wait or run at once.
        downloads: A folder for translated files. Servers behind one load balancer must share it.
    """
    if not models:
        raise InputError("Give a model to serve.")
    if allow_corrections and memory is None:
        raise InputError(
            "%s needs a file to write to. Give %s.",
            *(Option("allow_corrections", True), Option("memory", "memory.jsonl")),
        )
    search_options(beams)
    key = (os.environ.get(KEY_VARIABLE) or None) if api_key is None else api_key
    access = Access.checked(host, key, allow_anyone, allow_origin, allow_host)
    limits, names = Limits(max_characters, max_upload_mb, max_queue), model_names(models)
    terms = read_glossary(glossary, None, glossary_source, glossary_target, glossary_subset)
    if memory is None:
        read_memory(None, memory_source, memory_target)  # which refuses those two
    columns = memory_source, memory_target
    approved = None if memory is None else MemoryFile(memory, *columns, allow_corrections)
    options = {"keep": keep, "split_sentences": split_sentences, "normalize": normalize}
    running = {"engine": engine, "device": device, "precision": precision}

    with listen(host, port) as listener, closing(Downloads(downloads)) as store:
        loaded = [
            Model(path, name, glossary=None if index else terms, **options, **running)
            for index, (path, name) in enumerate(zip(models, names, strict=True))
        ]
        pairs = Pairs(loaded, approved)
        server = http_server(create_app(Service(pairs, access, limits, store, beams)))
        _log_pairs(pairs)
        logger.info("Serving on %s", url_of(listener))
        with short_pauses():
            server.run([listener])


def _log_pairs(pairs: Pairs) -> None:
    for pair in pairs.listed:
        facts = ["no languages recorded" if pair.direction == UNKNOWN else str(pair.direction)]
        if pair.memory is not None:
            facts.append(f"with the memory's {len(pair.memory.entries):,} pairs")
        if pair.model.terms and pair.translator is pair.model.translator:
            facts.append("with the glossary")
        if pair is not next(other for other in pairs.listed if other.codes == pair.codes):
            facts.append("for requests that name this model")
        logger.info("%s: %s", pair.model.name, ", ".join(facts))
