"""Checks, before a push, that a model's files work without seqloom."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from seqloom.common.errors import InputError
from seqloom.modeling.pipeline_seqloom import SeqloomPipeline

from . import verify_script


def verify(files: Path, model: Any, tokenizer: Any, name: Path) -> None:
    """Load the folder `files` with its own code in a new process, and compare with `model`.

    `name` is the folder that an error message names.
    """
    installed = SeqloomPipeline(model=model, tokenizer=tokenizer, device="cpu")
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        done = subprocess.run(
            [sys.executable, "-P", verify_script.__file__, files, report],
            env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_MODULES_CACHE": scratch},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if not report.exists():
            cause = done.stderr.strip().rpartition("\n")[2].replace(str(files), str(name))
            problem = f"doesn't load without seqloom ({cause})"
        elif json.loads(report.read_bytes()) != verify_script.probe(model, installed):
            problem = "generates other text with its own code than with seqloom's"
        else:
            return
    raise InputError(
        f"{name} {problem}, so nothing was pushed. Load the model with seqloom imported, and "
        "save it again."
    )
