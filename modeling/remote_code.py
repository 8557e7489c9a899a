"""Makes a saved folder loadable without seqloom, by putting the model's code beside its weights."""

import inspect
import logging
import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from seqloom.configuration import SeqloomConfig

from .pipeline_seqloom import declare_pipeline

logger = logging.getLogger(__name__)

_ENTRY = "modeling_seqloom.py"
_RELATIVE_IMPORT = re.compile(r"^from \.(\w+) import", re.MULTILINE)
# The modules of older checkpoints, whose names don't say that they are seqloom's.
_FORMER_MODULES = """
    alterations attention beam_cache beam_search cache checks decoding dropout embeddings
    fast_generation fast_layers fast_model feed_forward glossary labels layers layout length_batches
    mark_search mark_tokens masking masks outputs positions precision products real_tokens reports
    scoring scripts search sentences spans stacks steady_activations steady_attention
    text_translation top_k translation
""".split()


def declare_code(config: SeqloomConfig) -> None:
    config.auto_map = {
        "AutoConfig": "configuration_seqloom.SeqloomConfig",
        "AutoModel": "modeling_seqloom.SeqloomForConditionalGeneration",
        "AutoModelForSeq2SeqLM": "modeling_seqloom.SeqloomForConditionalGeneration",
    }
    declare_pipeline(config)


def code_files() -> dict[str, str]:
    """The source code that a checkpoint carries, by file name."""
    here = Path(__file__).parent
    if __package__ == "seqloom.modeling":
        # An import statement would make transformers look for the bundler in each checkpoint.
        return import_module(".bundler", __package__).bundled_code()
    return _imported_code(_reader(here))


def copy_code(folder: Path) -> None:
    """Write the code into `folder`, and remove what an older model's code leaves behind."""
    for place in {folder, _folder_that_a_trainer_pushes() or folder}:
        place.mkdir(parents=True, exist_ok=True)
        read = _reader(place)
        stale = stale_code(read)
        for name, code in code_files().items():
            if read(name) != code:  # an upload may be reading it
                (place / name).write_bytes(code.encode())
        if stale:
            logger.warning("Removing the old model's code from %s: %s.", place, ", ".join(stale))
        for name in stale:
            (place / name).unlink(missing_ok=True)


def stale_code(read: Callable[[str], str | None]) -> list[str]:
    """The files of seqloom that a saved model imports, and that today's code doesn't have.

    `read` returns the text of one of the saved model's files, or `None` if it is missing.
    """
    unused = _imported_code(read).keys() - code_files().keys()
    return sorted(n for n in unused if n.endswith("_seqloom.py") or n[:-3] in _FORMER_MODULES)


def _imported_code(read: Callable[[str], str | None]) -> dict[str, str]:
    """The model's main file, and all that it imports from its own folder."""
    found: dict[str, str] = {}
    waiting = [_ENTRY]
    while waiting:
        if (name := waiting.pop()) not in found and (code := read(name)) is not None:
            found[name] = code
            waiting += [f"{module}.py" for module in _RELATIVE_IMPORT.findall(code)]
    return found


def _reader(folder: Path) -> Callable[[str], str | None]:
    def read(name: str) -> str | None:
        file = folder / name
        return file.read_text("utf-8", "replace") if file.is_file() else None

    return read


def _folder_that_a_trainer_pushes() -> Path | None:
    """The output folder of the `Trainer(push_to_hub=True)` that is saving the model, if any.

    At each checkpoint it copies only the config and the weights there, and uploads the folder. It
    offers a model no hook, so the call stack is searched for it.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "_save_checkpoint":
            args = getattr(frame.f_locals.get("self"), "args", None)
            if args is not None and getattr(args, "push_to_hub", False):
                return Path(args.output_dir)
    return None
