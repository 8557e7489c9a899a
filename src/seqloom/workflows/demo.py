"""`seqloom demo`: trains and tests a model on a synthetic task, with no download."""

import logging
import shutil
import signal
import tempfile
from dataclasses import dataclass
from pathlib import Path

from datasets import Dataset
from transformers import AutoModel, AutoTokenizer

from seqloom.common.devices import choose_device
from seqloom.common.errors import Stopped
from seqloom.common.files import StrPath
from seqloom.training.run.folder import RunFolder

from .samples import Sample, translate_pairs
from .synthetic import synthetic_pairs
from .train.command import train

logger = logging.getLogger(__name__)

UNSEEN = 300  # pairs for the final test


@dataclass(frozen=True)
class DemoResult:
    samples: list[Sample]  # inputs that were in neither the training nor the validation pairs

    @property
    def accuracy(self) -> float:
        """The share of translations that are exactly right."""
        return sum(s.translation == s.reference for s in self.samples) / len(self.samples)


def demo(
    *, output: StrPath | None = None, minutes: float = 2, device: str | None = None
) -> DemoResult:
    """Train on a synthetic task, reload the model through `AutoModel`, and try unseen inputs.

    Args:
        output: A new or empty folder to keep the model in. Without one, nothing is kept.
        minutes: How long to train.
        device: Such as "cpu", "cuda:1" or "mps". By default a GPU other than Apple's, or the CPU.
    """
    place = choose_device(device)
    logger.info("A synthetic task: Chinese numbers, dates and times, into English.")
    pairs = synthetic_pairs(10_000)
    unseen, seen = pairs[:UNSEEN], pairs[UNSEEN:]
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "synthetic.tsv")
        file.write_text("".join(f"{source}\t{target}\n" for source, target in seen), "utf-8")
        folder = _train(file, Path(output or Path(scratch, "model")), minutes, device)
        model = AutoModel.from_pretrained(folder, trust_remote_code=True)
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=True)
        rows = [{"source": s, "target": t, "line": n} for n, (s, t) in enumerate(unseen, 1)]
        samples = translate_pairs(
            model.to(place), tokenizer, Dataset.from_list(rows), "unseen inputs"
        )
    return DemoResult(samples)


def _train(file: Path, output: Path, minutes: float, device: str | None) -> Path:
    folder = RunFolder(output)
    folder.check_vacant()
    try:
        return train(file, output=output, minutes=minutes, device=device).output
    except KeyboardInterrupt as stop:  # the pairs are temporary, so the run can't be resumed
        shutil.rmtree(folder.workspace, ignore_errors=True)
        raise Stopped("interrupted.", getattr(stop, "signal", signal.SIGINT)) from None
