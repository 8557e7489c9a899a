"""A run's output folder. It never overwrites another model, and an incomplete model never loads.

Unfinished work stays in a workspace inside the folder, because a mount point or the working
directory can't be replaced by renaming. If a run is killed at any moment, the workspace holds
only complete checkpoints, a complete model, and scratch files that the next run deletes.
"""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from seqloom.common.atomic import publish_folder
from seqloom.common.errors import InputError, Option

from ..distributed import on_main_process

logger = logging.getLogger(__name__)

WORKSPACE = "seqloom-unfinished"
_OUTPUT, _RESUME = Option("output"), Option("resume", True)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.workspace = path / WORKSPACE
        self.scratch = self.workspace / "scratch"
        self.logs = path / "logs"
        self.translations = self.workspace / "translations.jsonl"  # of a distillation's teacher
        self._final_model = self.workspace / "model"

    def checkpoints(self) -> list[Path]:
        """Return the checkpoint folders, from the oldest to the newest."""
        steps = {f: f.name.removeprefix("checkpoint-") for f in self.workspace.glob("checkpoint-*")}
        return sorted((f for f in steps if steps[f].isdecimal()), key=lambda f: int(steps[f]))

    def is_finished(self) -> bool:
        return (self.path / "config.json").exists() and not self._holds_progress()

    def check_vacant(self) -> None:
        """Raise `InputError` unless a new run can start here."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError("%s is a file. Choose another %s.", self.path, _OUTPUT)
        if self._holds_progress():
            raise InputError(
                "%s holds an unfinished run. To continue it, run its command with %s. "
                "Otherwise choose another %s.",
                *(self.path, _RESUME, _OUTPUT),
            )
        # A run that ended before its first checkpoint may have left logs.
        if self.path.exists() and set(self.path.iterdir()) - {self.workspace, self.logs}:
            raise InputError(
                "%s already holds %s, and nothing is overwritten. Choose another %s.",
                *(self.path, "a model" if self.is_finished() else "files", _OUTPUT),
            )

    @contextmanager
    def claimed(self, resume: bool) -> Iterator[None]:
        """Lock the folder against other runs. The main process holds the lock for all processes."""
        with ExitStack() as stack:
            on_main_process(lambda: self._claim(stack, resume))
            if not self.path.exists():
                raise InputError("This machine can't see %s. Give a shared %s.", self.path, _OUTPUT)
            yield

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Turn a failure to write into an `InputError` that gives the free space."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # each library has its own exception for a full disk
            free, cause = shutil.disk_usage(self.path).free, str(error).partition("\n")[0]
            raise InputError(
                "Can't save in %s, where %s MB are free (%s). "
                "Make room, and run the same command with %s.",
                *(self.path, f"{free / 1e6:,.0f}", cause, _RESUME),
            ) from error

    def keep(self, draft: Path) -> None:
        """Move a complete checkpoint or model from the scratch folder into the workspace."""
        publish_folder(draft, self.workspace / draft.name)

    def discard(self, checkpoint: Path) -> None:
        """Delete a checkpoint. It is renamed first, so that a kill never leaves a part of it."""
        self.scratch.mkdir(exist_ok=True)
        trash = Path(tempfile.mkdtemp(dir=self.scratch))
        checkpoint.rename(trash / "discarded")
        # NFS can't delete a file that a program has open. `_clear` tries again.
        shutil.rmtree(trash, ignore_errors=True)

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """Yield a folder to save the final model in. Then publish it and delete the checkpoints."""
        draft = self.scratch / self._final_model.name
        with self.saving():
            draft.mkdir(parents=True)
            yield draft
            self.keep(draft)
        self._publish_final_model()

    def _claim(self, stack: ExitStack, resume: bool) -> None:
        def check() -> None:
            if not (resume and (self.is_finished() or self._holds_progress())):
                self.check_vacant()

        if not self.workspace.is_dir():
            check()
            if self.is_finished():
                return
        stack.callback(self._remove_if_empty, created=not self.path.exists())
        try:
            self.workspace.mkdir(parents=True, exist_ok=True)
            # The system releases this lock when its process dies.
            stack.enter_context(FileLock(self.workspace / "lock").acquire(blocking=False))
        except Timeout:
            raise InputError(
                "Another run is writing %s. Wait for it, or choose another %s.", self.path, _OUTPUT
            ) from None
        except OSError as error:
            raise InputError(
                "Can't write %s: %s. Choose another %s.", self.path, error.strerror, _OUTPUT
            ) from error
        stack.callback(self._clear)
        shutil.rmtree(self.scratch, ignore_errors=True)
        check()
        if self._final_model.exists():  # an earlier run was killed while it published
            self._publish_final_model()

    def _publish_final_model(self) -> None:
        try:
            publish_folder(self._final_model, self.path)
        except FileExistsError as error:
            raise InputError(
                f"{error.filename} appeared during the run. The model is in {self._final_model}."
            ) from error
        for checkpoint in self.checkpoints():
            self.discard(checkpoint)
        self.translations.unlink(missing_ok=True)
        self._final_model.rmdir()

    def _holds_progress(self) -> bool:
        return self._final_model.exists() or self.translations.exists() or bool(self.checkpoints())

    def _clear(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        if self.scratch.exists():
            logger.warning("Can't delete %s, which may be in use. No run needs it.", self.scratch)
        if not self._holds_progress():
            with suppress(OSError):  # on Windows, releasing the lock removes it
                (self.workspace / "lock").unlink()

    def _remove_if_empty(self, created: bool) -> None:
        with suppress(OSError):
            self.workspace.rmdir()
            if created:
                self.path.rmdir()
