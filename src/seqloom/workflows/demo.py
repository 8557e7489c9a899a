"""`seqloom demo`"""

import logging
import shutil
import signal
import tempfile
from dataclasses import dataclass
from pathlib import Path

from transformers import AutoModel, AutoTokenizer

from seqloom.configuration.errors import Stopped
from seqloom.synthetic import synthetic_pairs
from seqloom.training.lines import StrPath
from seqloom.training.run_folder import RunFolder
from seqloom.translator import Sample, Translator

from .train import train

logger = logging.getLogger(__name__)

UNSEEN = 300


@dataclass(frozen=True)
class DemoResult:
    samples: list[Sample]  # inputs that were in neither the training nor the validation pairs

    @property
    def accuracy(self) -> float:
        """The share of translations that are exactly right."""
        return sum(s.translation == s.reference for s in self.samples) / len(self.samples)


def demo(*, output: StrPath | None = None, minutes: float = 2) -> DemoResult:
    """Train on a synthetic task, reload the model through `AutoModel`, and try unseen inputs.

    Args:
        output: A new or empty folder to keep the model in. Without one, nothing is kept.
        minutes: How long to train.
    """
    logger.info("A synthetic task: Chinese numbers, dates and times, into English.")
    pairs = synthetic_pairs(10_000)
    unseen, seen = pairs[:UNSEEN], pairs[UNSEEN:]
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "synthetic.tsv")
        file.write_text("".join(f"{source}\t{target}\n" for source, target in seen), "utf-8")
        folder = _train(file, Path(output or Path(scratch, "model")), minutes)
        translator = Translator(
            AutoModel.from_pretrained(folder, trust_remote_code=True),
            AutoTokenizer.from_pretrained(folder, trust_remote_code=True),
        )
        translations = translator([source for source, _ in unseen], "unseen inputs")
    return DemoResult(
        [Sample(*pair, text) for pair, text in zip(unseen, translations, strict=True)]
    )


def _train(file: Path, output: Path, minutes: float) -> Path:
    folder = RunFolder(output)
    folder.check_vacant()
    try:
        return train(file, output=output, minutes=minutes).output
    except KeyboardInterrupt as stop:  # the pairs go with the scratch folder, so nothing can resume
        shutil.rmtree(folder.workspace, ignore_errors=True)
        raise Stopped("interrupted.", getattr(stop, "signal", signal.SIGINT)) from None
