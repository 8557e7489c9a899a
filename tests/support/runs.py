"""Helpers for tests that stop and resume training runs."""

from seqloom.training.run.folder import RunFolder
from tests.support.helpers import word_pairs

SAVE_EVERY_STEP = {"checkpoint_seconds": 1e-6}


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def saved_steps(folder):
    return [int(found.name.split("-")[1]) for found in RunFolder(folder).checkpoints()]


def resume_command(job, output):
    """Return the command line that resumes `seqloom.train(**job, output=output)`."""
    command = ["train", str(job["file"]), "--resume"]
    for name, value in (job | {"output": output}).items():
        if name != "file" and value is not None:
            command += ["--" + name.rstrip("_").replace("_", "-"), str(value)]
    return command


# The arguments of a new, very small model, with a budget in which `rare_word_pairs` are recombined.
RECOMBINED = {
    "config": {"d_model": 16, "ffn_dim": 16, "encoder_layers": 1, "decoder_layers": 1},
    "normalize": True,
    "batch_tokens": 400,
}


def rare_word_pairs():
    return [
        (f"{s} {'ab'[n % 2] * (n + 2)}", f"{t} {'xy'[n % 2] * (n + 2)}")
        for n, (s, t) in enumerate(word_pairs(12))
    ]
