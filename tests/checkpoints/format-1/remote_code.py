"""Makes a saved folder loadable without seqloom, by putting the model's code beside its weights."""

import inspect
from pathlib import Path

from transformers.dynamic_module_utils import get_relative_import_files

from .configuration_seqloom import SeqloomConfig
from .pipeline_seqloom import declare_pipeline


def declare_code(config: SeqloomConfig) -> None:
    config.auto_map = {
        "AutoConfig": "configuration_seqloom.SeqloomConfig",
        "AutoModel": "modeling_seqloom.SeqloomForConditionalGeneration",
        "AutoModelForSeq2SeqLM": "modeling_seqloom.SeqloomForConditionalGeneration",
    }
    declare_pipeline(config)


def code_files() -> dict[str, Path]:
    entry = Path(__file__).with_name("modeling_seqloom.py")
    files = {file.name: file for file in (entry, *map(Path, get_relative_import_files(entry)))}
    # In the package, the sibling of this name only re-exports the real file.
    return files | {"configuration_seqloom.py": Path(inspect.getfile(SeqloomConfig))}


def copy_code(folder: Path) -> None:
    for place in {folder, _folder_that_a_trainer_pushes() or folder}:
        place.mkdir(parents=True, exist_ok=True)
        for name, file in code_files().items():
            copy, code = place / name, file.read_bytes()
            if not copy.is_file() or copy.read_bytes() != code:  # an upload may be reading it
                copy.write_bytes(code)


def _folder_that_a_trainer_pushes() -> Path | None:
    """The output folder of the `Trainer(push_to_hub=True)` that is saving us, if one is.

    At each checkpoint it copies only the config and the weights there, and uploads the folder. It
    offers a model no hook, so we look for it among our callers.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "_save_checkpoint":
            args = getattr(frame.f_locals.get("self"), "args", None)
            if args is not None and getattr(args, "push_to_hub", False):
                return Path(args.output_dir)
    return None
