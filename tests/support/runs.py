"""Helpers for tests that stop and resume training runs."""

from seqloom.training.run.folder import RunFolder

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
