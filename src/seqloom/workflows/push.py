"""`seqloom push`: checks a model's folder, and uploads it to the Hub."""

import logging
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import get_token

from seqloom.common.errors import InputError, Option
from seqloom.common.hub_access import LOG_IN, explained, is_repo_id
from seqloom.common.text_files import StrPath
from seqloom.hub.card.authorship import author_of, lasting_metadata
from seqloom.hub.card.curve import CURVE
from seqloom.hub.card.write import CARD, loaded_name, write_card
from seqloom.hub.loading import load_checkpoint
from seqloom.hub.model_files import model_files, pictures
from seqloom.hub.run_record import RunRecord, read_record
from seqloom.hub.upload import Branch
from seqloom.hub.verify import verify

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PushResult:
    repo_id: str
    commit: str  # its hash; as a revision, it always loads this exact model
    url: str


def push(
    folder: StrPath, repo_id: str, *, private: bool = False, revision: str | None = None
) -> PushResult:
    """Check that a model's folder works without seqloom, and upload it in one commit.

    Args:
        folder: The model's folder. The check runs the code in it.
        repo_id: "user/name". The repository is created if it doesn't exist.
        private: Create it as private, and refuse one that is public.
        revision: The branch to commit to; by default main. It is created if it doesn't exist.
    """
    folder = Path(folder)
    if not is_repo_id(repo_id):
        raise InputError(f"{repo_id!r} is not a repository's id. Give one like user/name.")
    if revision is not None and not revision.strip():
        raise InputError("%s is empty. Give a branch's name, or leave it out.", Option("revision"))
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the one that seqloom train wrote.")
    if (token := get_token()) is None or not token.isascii():
        problem = "There is no token for the Hub" if token is None else "The token is mistyped"
        raise InputError(f"{problem}. {LOG_IN}, with write access.")
    model, tokenizer = load_checkpoint(folder)
    record, card = read_record(folder), _local_card(folder)
    files = model_files(folder, model.config, tokenizer)

    # Check and upload the same copy, in case the folder changes in between.
    with tempfile.TemporaryDirectory() as scratch:
        staged = Path(scratch)
        _copy(files, folder, staged)
        logger.info("Checking that the model works without seqloom.")
        verify(staged, model, tokenizer, folder)
        with explained(f"Can't push to {repo_id}", "write"):
            branch = Branch(repo_id, revision, private)
            _stage_card(folder, card, staged, record, branch)
            sent = {CARD, CURVE, *(file.name for file in staged.iterdir())}
            if rest := sorted(file.name for file in folder.iterdir() if file.name not in sent):
                logger.info("Not part of the model, and not pushed: %s.", ", ".join(rest))
            commit = branch.commit(staged)
    return PushResult(branch.repo_id, commit.oid, commit.commit_url)


def _local_card(folder: Path) -> str:
    try:
        return (folder / CARD).read_text("utf-8") if (folder / CARD).is_file() else ""
    except UnicodeDecodeError:
        raise InputError(f"{folder / CARD} is not UTF-8 text. Save it as UTF-8.") from None


def _stage_card(folder: Path, local: str, staged: Path, record: RunRecord, branch: Branch) -> None:
    """Keep a card that a person edited, here or on the Hub. Otherwise write a new one."""
    remote = branch.read(CARD) or ""
    local_author, remote_author = author_of(local), author_of(remote)
    if local_author == "person":
        _copy({folder / CARD, *pictures(folder, local)}, folder, staged)
        if (name := loaded_name(local)) not in (None, branch.repo_id):
            logger.warning(
                "%s is uploaded as you edited it, but its snippet loads %r. Change that to %r.",
                *(folder / CARD, name, branch.repo_id),
            )
        if remote_author != "seqloom" and remote not in ("", local):
            logger.warning("Your %s replaces the one on the Hub, whose history keeps it.", CARD)
    elif remote_author == "person":
        logger.warning("The card on the Hub was edited, so it stays. Check that it is still true.")
    else:
        for author, place in ((local_author, f"in {folder}"), (remote_author, "on the Hub")):
            if author == "template":
                logger.warning("The card %s is a blank template, so seqloom's is pushed.", place)
        earlier = lasting_metadata(remote) | lasting_metadata(local)
        write_card(staged, record, branch.repo_id, branch.revision, earlier)


def _copy(files: Iterable[Path], folder: Path, staged: Path) -> None:
    for file in files:
        copy = staged / file.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
