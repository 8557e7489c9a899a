"""Proves, before a push, that the files work for someone who has no seqloom."""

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


def prove(files: Path, model: Any, tokenizer: Any, name: Path) -> None:
    """Load `files` by their own code in a fresh process, and compare with the installed model."""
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
            problem = "generates other text by its own code than by seqloom's"
        else:
            return
    raise InputError(
        f"{name} {problem}, so nothing was pushed. Load the model with seqloom imported, and "
        "save it again."
    )
