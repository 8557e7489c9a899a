"""Keeps translated files for a while, in a folder that several servers may share."""

import hashlib
import os
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp

from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath

from .errors import Busy, NotFound
from .limits import DOWNLOAD_SECONDS, MAX_DOWNLOAD_BYTES, MAX_DOWNLOADS

_SUFFIX = ".seqloom-download"


class Downloads:
    """Without a folder, it has a temporary one until `close`."""

    def __init__(self, folder: StrPath | None) -> None:
        self._is_temporary = folder is None
        self._folder = Path(mkdtemp(prefix="seqloom-") if folder is None else folder)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=self._folder).close()
        except OSError as error:
            raise InputError(
                "Can't write in %s: %s. Choose another %s.",
                *(folder, error.strerror, Option("downloads")),
            ) from error

    def close(self) -> None:
        if self._is_temporary:
            shutil.rmtree(self._folder, ignore_errors=True)

    def put(self, content: bytes) -> str:
        """Return a token that can't be guessed. Whoever has it gets the file."""
        sizes = self.remove_expired()
        if len(sizes) >= MAX_DOWNLOADS or sum(sizes) + len(content) > MAX_DOWNLOAD_BYTES:
            raise Busy("The server has no room for another translated file. Try again later.")
        token = secrets.token_hex(16)
        self._path(token).touch(mode=0o600)
        self._path(token).write_bytes(content)
        return token

    def get(self, token: str) -> bytes:
        with suppress(FileNotFoundError):
            if not _is_expired(self._path(token).stat()):
                return self._path(token).read_bytes()
        raise NotFound(
            f"There is no such file. A translated file is kept for {DOWNLOAD_SECONDS // 60} "
            "minutes. Send the document again."
        )

    def remove_expired(self) -> list[int]:
        """Return the sizes of the files that stay."""
        sizes = []
        for file in self._folder.glob(f"*{_SUFFIX}"):
            with suppress(FileNotFoundError):  # another server was quicker
                if _is_expired(found := file.stat()):
                    file.unlink()
                else:
                    sizes.append(found.st_size)
        return sizes

    def _path(self, token: str) -> Path:
        return self._folder / (hashlib.sha256(token.encode()).hexdigest() + _SUFFIX)


def _is_expired(file: os.stat_result) -> bool:
    return time.time() - file.st_mtime > DOWNLOAD_SECONDS
