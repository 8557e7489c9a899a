"""A branch on the Hub, and the one commit that puts a model on it."""

import logging
import tempfile
from pathlib import Path

from huggingface_hub import CommitInfo, CommitOperationAdd, CommitOperationDelete, HfApi

from seqloom.common.errors import InputError

from .card.curve import CURVE
from .card.write import CARD
from .model_files import is_loaded_if_present

logger = logging.getLogger(__name__)


class Branch:
    def __init__(self, repo_id: str, revision: str | None, private: bool) -> None:
        """Create the repository and the branch, unless they are there."""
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

    def card(self) -> str:
        """The one that is there; empty if there is none."""
        if CARD not in self.files:
            return ""
        with tempfile.TemporaryDirectory() as scratch:
            file = self.api.hf_hub_download(
                self.repo_id, CARD, revision=self.revision, local_dir=scratch
            )
            return Path(file).read_text("utf-8", "replace")

    def commit(self, folder: Path) -> CommitInfo:
        files = {f.relative_to(folder).as_posix(): f for f in folder.rglob("*") if f.is_file()}
        reports = {CURVE} if CARD in files else set()  # a card that stays may show it
        outdated = [
            name
            for name in self.files
            if name not in files and (is_loaded_if_present(name) or name in reports)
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
        except ValueError as error:  # how the client reports metadata that the Hub rejects
            if "Invalid metadata" not in str(error):
                raise
            cause = " ".join(str(error).split())
            raise InputError(f"The Hub refused the card ({cause}). Edit {CARD}.") from error
