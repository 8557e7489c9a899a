"""A run's output folder: no other model is overwritten, and half of one never loads.

All unfinished work is in a workspace inside the folder, because a mount point or the working
directory can't be replaced by renaming. Whatever moment a run is killed at, the workspace holds
only whole checkpoints, a whole model, and scratch files that the next run throws away.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from seqloom.common.errors import InputError

from ..distributed import on_main_process

WORKSPACE = "seqloom-unfinished"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.workspace = path / WORKSPACE
        self.scratch = self.workspace / "scratch"
        self.logs = path / "logs"
        self._ready = self.workspace / "model"

    def checkpoints(self) -> list[Path]:
        """From the oldest to the newest."""
        steps = {f: f.name.removeprefix("checkpoint-") for f in self.workspace.glob("checkpoint-*")}
        return sorted((f for f in steps if steps[f].isdecimal()), key=lambda f: int(steps[f]))

    def is_finished(self) -> bool:
        return (self.path / "config.json").exists() and not self._holds_progress()

    def check_vacant(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Choose another --output.")
        if self._holds_progress():
            raise InputError(
                f"{self.path} holds an unfinished run. Go on with seqloom train --resume, or "
                "choose another --output."
            )
        # A run that ended before its first checkpoint may have left logs.
        if self.path.exists() and set(self.path.iterdir()) - {self.workspace, self.logs}:
            held = "a model" if self.is_finished() else "files"
            raise InputError(
                f"{self.path} already holds {held}, and nothing is overwritten. "
                "Choose another --output."
            )

    @contextmanager
    def claimed(self, resume: bool) -> Iterator[None]:
        """Keep other runs out. Of this run's processes, the first does so for all."""
        with ExitStack() as stack:
            on_main_process(lambda: self._claim(stack, resume))
            if not self.path.exists():
                raise InputError(f"This machine can't see {self.path}. Give a shared --output.")
            yield

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Explain a failure to write. Each library has an exception of its own for a full disk."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            free, cause = shutil.disk_usage(self.path).free, str(error).partition("\n")[0]
            raise InputError(
                f"Can't save in {self.path}, where {free / 1e6:,.0f} MB are free ({cause}). "
                "Make room, and run the same command with --resume."
            ) from error

    def keep(self, written: Path) -> None:
        """Move a folder out of the scratch space, once all of it is on the disk."""
        for file in written.iterdir():
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())
        written.rename(self.workspace / written.name)

    def discard(self, checkpoint: Path) -> None:
        self.scratch.mkdir(exist_ok=True)
        shutil.rmtree(checkpoint.rename(self.scratch / "discarded"))

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """Yield a place whose files become the folder's model, and end the run."""
        place = self.scratch / self._ready.name
        with self.saving():
            place.mkdir(parents=True)
            yield place
            for file in place.iterdir():
                shutil.copymode(place / "config.json", file)  # safetensors' is for the owner alone
            self.keep(place)
        self._move_model_out()

    def _claim(self, stack: ExitStack, resume: bool) -> None:
        def check() -> None:
            if not (resume and (self.is_finished() or self._holds_progress())):
                self.check_vacant()

        if not self.workspace.is_dir():
            check()
            if self.is_finished():
                return
        stack.callback(self._remove_if_empty, made=not self.path.exists())
        try:
            self.workspace.mkdir(parents=True, exist_ok=True)
            # The system releases this lock when its process dies.
            stack.enter_context(FileLock(self.workspace / "lock").acquire(blocking=False))
        except Timeout:
            raise InputError(
                f"Another run is writing {self.path}. Wait for it, or choose another --output."
            ) from None
        except OSError as error:
            raise InputError(
                f"Can't write {self.path}: {error.strerror}. Choose another --output."
            ) from error
        stack.callback(self._clear)
        shutil.rmtree(self.scratch, ignore_errors=True)
        check()
        if self._ready.exists():
            self._move_model_out()

    def _move_model_out(self) -> None:
        # config.json goes last, since loaders take it as the sign of a model.
        files = sorted(self._ready.iterdir(), key=lambda file: file.name == "config.json")
        if taken := [file.name for file in files if (self.path / file.name).exists()]:
            raise InputError(
                f"{self.path / taken[0]} appeared during the run. The model is in {self._ready}."
            )
        for file in files:
            file.rename(self.path / file.name)
        for checkpoint in self.checkpoints():
            self.discard(checkpoint)
        self._ready.rmdir()

    def _holds_progress(self) -> bool:
        return self._ready.exists() or bool(self.checkpoints())

    def _clear(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        if not self._holds_progress():
            with suppress(OSError):  # on Windows, releasing the lock removes it
                (self.workspace / "lock").unlink()

    def _remove_if_empty(self, made: bool) -> None:
        with suppress(OSError):
            self.workspace.rmdir()
            if made:
                self.path.rmdir()
