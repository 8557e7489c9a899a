"""Uploads a model to a branch on the Hub, in one commit."""

import logging
import tempfile
from pathlib import Path
from urllib.parse import quote

from huggingface_hub import CommitInfo, CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import BadRequestError
from huggingface_hub.utils import (  # type: ignore[attr-defined]
    build_hf_headers,
    get_session,
    hf_raise_for_status,
    httpx,
)

from seqloom.common.errors import InputError
from seqloom.common.files import first_line
from seqloom.modeling.remote_code import code_files, stale_code

from .card.curve import CURVE
from .card.write import CARD
from .model_files import is_loaded_if_present

logger = logging.getLogger(__name__)


class Branch:
    def __init__(self, repo_id: str, revision: str | None, private: bool) -> None:
        """Create the repository and the branch, unless they exist."""
        self.api = HfApi()
        self.repo_id = self.api.create_repo(repo_id, private=private or None, exist_ok=True).repo_id
        # create_repo leaves a repository that exists as it is.
        if private and not self.api.model_info(self.repo_id).private:
            raise InputError(
                f"{self.repo_id} exists and is public, so nothing was pushed. Make it private in "
                "its settings, or choose another name."
            )
        self.revision = revision
        if revision not in (None, "main"):
            self.api.create_branch(self.repo_id, branch=str(revision), exist_ok=True)
        self.files = self.api.list_repo_files(self.repo_id, revision=revision)

    def read(self, name: str) -> str | None:
        """Download a file's text. Return `None` if the branch has no such file."""
        if name not in self.files:
            return None
        with tempfile.TemporaryDirectory() as scratch:
            file = self.api.hf_hub_download(
                self.repo_id, name, revision=self.revision, local_dir=scratch
            )
            return Path(file).read_text("utf-8", "replace")

    def commit(self, folder: Path) -> CommitInfo:
        """Upload all of `folder`, and delete what is left of an older model."""
        files = {f.relative_to(folder).as_posix(): f for f in folder.rglob("*") if f.is_file()}
        # Today's code is left over too, if the folder was saved by an earlier release.
        replaceable = {*stale_code(self.read), *code_files()}
        if CARD in files:  # otherwise the old card stays, and may show the curve
            replaceable.add(CURVE)
        outdated = [
            name
            for name in self.files
            if name not in files and (name in replaceable or is_loaded_if_present(name))
        ]
        if "config.json" in self.files:
            logger.info("Replacing the model in %s, whose history keeps the old one.", self.repo_id)
        if outdated:
            logger.warning("Removing with the old model: %s.", ", ".join(outdated))
        operations: list[CommitOperationAdd | CommitOperationDelete] = [
            *(CommitOperationAdd(name, file) for name, file in sorted(files.items())),
            *map(CommitOperationDelete, outdated),
        ]
        try:
            return self.api.create_commit(
                self.repo_id, operations, commit_message="Upload the model", revision=self.revision
            )
        except ValueError as error:
            cause = " ".join(str(error).split())
            # The client wraps the Hub's "400 Bad Request" only when it validates the card.
            if isinstance(error.__cause__, BadRequestError):
                raise InputError(f"The Hub refused the card ({cause}). Edit {CARD}.") from error
            if cause.startswith("LFS batch API"):
                reason = cause.rpartition("`")[2]
                raise InputError(
                    f"The Hub refused the weights ({reason}). Correct that."
                ) from error
            raise
        except RuntimeError as error:  # which wraps the failure of an LFS upload
            if isinstance(error.__cause__, httpx.HTTPError):
                raise error.__cause__ from None
            cause = first_line(error.__cause__ or error)
            raise InputError(f"The upload failed ({cause}). Push again.") from error
        except ConnectionError as error:
            self._ask_for_the_reason(str(error))
            raise

    def _ask_for_the_reason(self, xet_error: str) -> None:
        """Repeat a refused request for an upload token, since the Xet client drops the reason."""
        url = f"{self.api.endpoint}/api/models/{self.repo_id}/xet-write-token/"
        if url in xet_error:
            url += quote(self.revision or "main", safe="")
            hf_raise_for_status(get_session().get(url, headers=build_hf_headers()))
