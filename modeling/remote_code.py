"""Makes a saved folder loadable without seqloom, by putting the model's code beside its weights."""

import inspect
from pathlib import Path

from transformers.dynamic_module_utils import get_relative_import_files

from .configuration_seqloom import SeqloomConfig

AUTO_MAP = {
    "AutoConfig": "configuration_seqloom.SeqloomConfig",
    "AutoModel": "modeling_seqloom.SeqloomForConditionalGeneration",
    "AutoModelForSeq2SeqLM": "modeling_seqloom.SeqloomForConditionalGeneration",
}


def copy_code(folder: Path) -> None:
    entry = Path(__file__).with_name("modeling_seqloom.py")
    files = {Path(file).name: Path(file) for file in (entry, *get_relative_import_files(entry))}
    # In the package, the sibling of this name only re-exports the real file.
    files["configuration_seqloom.py"] = Path(inspect.getfile(SeqloomConfig))
    folder.mkdir(parents=True, exist_ok=True)
    for name, file in files.items():
        (folder / name).write_bytes(file.read_bytes())
