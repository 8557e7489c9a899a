"""Writes a model's folder so that no other is overwritten, and half of one never loads."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seqloom.configuration.errors import InputError

_STAGING = ".unfinished"


def check_vacant(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Choose another --output.")
    if (folder / _STAGING).exists():
        raise InputError(
            f"Another run is writing {folder}. Choose another --output or, if that run was "
            f"killed, remove {folder / _STAGING}."
        )
    if folder.exists() and any(folder.iterdir()):
        held = "a model" if (folder / "config.json").exists() else "files"
        raise InputError(
            f"{folder} already holds {held}, and nothing is overwritten. Choose another --output."
        )


@contextmanager
def new_model_folder(folder: Path) -> Iterator[Path]:
    """Claim `folder`, and yield a place whose files move into it if all goes well.

    The place is inside the folder, because a mount point or the working directory can't be
    replaced by renaming.
    """
    check_vacant(folder)
    existed, staging = folder.exists(), folder / _STAGING
    try:
        staging.mkdir(parents=True)
    except OSError as error:
        raise InputError(
            f"Can't write {folder}: {error.strerror}. Choose another --output."
        ) from error
    try:
        yield staging
    except BaseException:
        shutil.rmtree(staging)
        if not existed and not any(folder.iterdir()):
            folder.rmdir()
        raise
    # config.json goes last, since loaders take it as the sign of a model.
    files = sorted(staging.iterdir(), key=lambda file: file.name == "config.json")
    if taken := [file.name for file in files if (folder / file.name).exists()]:
        raise InputError(f"{folder / taken[0]} appeared during the run. The model is in {staging}.")
    for file in files:
        shutil.copymode(files[-1], file)  # safetensors writes its file for the owner alone
        file.rename(folder / file.name)
    staging.rmdir()
