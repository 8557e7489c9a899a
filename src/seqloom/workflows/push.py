"""`seqloom push`"""

import logging
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import get_token

from seqloom.common.errors import InputError
from seqloom.common.hub_access import LOG_IN, explained, is_repo_id
from seqloom.common.text_files import StrPath
from seqloom.hub.card.authorship import author_of, lasting_metadata
from seqloom.hub.card.curve import CURVE
from seqloom.hub.card.write import CARD, loaded_name, write_card
from seqloom.hub.loading import load_checkpoint
from seqloom.hub.model_files import model_files, pictures
from seqloom.hub.run_record import RunRecord, read_record
from seqloom.hub.upload import Branch
from seqloom.hub.verify import prove

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PushResult:
    repo_id: str
    commit: str  # its hash, which pins this very model as a revision
    url: str


def push(
    folder: StrPath, repo_id: str, *, private: bool = False, revision: str | None = None
) -> PushResult:
    """Prove that a model's folder works without seqloom, and upload it in one commit.

    Args:
        folder: The model's folder. The proof runs the code in it.
        repo_id: "user/name". The repository is created if it doesn't exist.
        private: Create it as private, and refuse one that is public.
        revision: The branch to commit to, created if need be; by default, main.
    """
    folder = Path(folder)
    if not is_repo_id(repo_id):
        raise InputError(f"{repo_id!r} is not a repository's id. Give one like user/name.")
    if revision is not None and not revision.strip():
        raise InputError("--revision is empty. Give a branch's name, or leave it out.")
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the one that seqloom train wrote.")
    if (token := get_token()) is None or not token.isascii():
        problem = "There is no token for the Hub" if token is None else "The token is mistyped"
        raise InputError(f"{problem}. {LOG_IN}, with write access.")
    model, tokenizer = load_checkpoint(folder)
    record, card = read_record(folder), _own_card(folder)
    files = model_files(folder, model.config, tokenizer)

    # What is proved and what is uploaded are one copy, whatever happens to the folder meanwhile.
    with tempfile.TemporaryDirectory() as scratch:
        staged = Path(scratch)
        _copy(files, folder, staged)
        logger.info("Checking that the model works without seqloom.")
        prove(staged, model, tokenizer, folder)
        with explained(f"Can't push to {repo_id}", "write"):
            branch = Branch(repo_id, revision, private)
            _stage_card(folder, card, staged, record, branch)
            sent = {CARD, CURVE, *(file.name for file in staged.iterdir())}
            if rest := sorted(file.name for file in folder.iterdir() if file.name not in sent):
                logger.info("Not part of the model, and not pushed: %s.", ", ".join(rest))
            commit = branch.commit(staged)
    return PushResult(branch.repo_id, commit.oid, commit.commit_url)


def _own_card(folder: Path) -> str:
    try:
        return (folder / CARD).read_text("utf-8") if (folder / CARD).is_file() else ""
    except UnicodeDecodeError:
        raise InputError(f"{folder / CARD} is not UTF-8 text. Save it as UTF-8.") from None


def _stage_card(folder: Path, own: str, staged: Path, record: RunRecord, branch: Branch) -> None:
    """The card that a person wrote, here or on the Hub, or else one that names the repository."""
    theirs = branch.card()
    here, there = author_of(own), author_of(theirs)
    if here == "person":
        _copy({folder / CARD, *pictures(folder, own)}, folder, staged)
        if (name := loaded_name(own)) not in (None, branch.repo_id):
            logger.warning(
                "%s goes up as you edited it, but its snippet loads %r. Change that to %r.",
                *(folder / CARD, name, branch.repo_id),
            )
        if there != "seqloom" and theirs not in ("", own):
            logger.warning("Your %s replaces the one on the Hub, whose history keeps it.", CARD)
    elif there == "person":
        logger.warning("The card on the Hub was edited, so it stays. Check that it still holds.")
    else:
        for author, place in ((here, f"in {folder}"), (there, "on the Hub")):
            if author == "template":
                logger.warning("The card %s is a blank template, so seqloom's is pushed.", place)
        earlier = lasting_metadata(theirs) | lasting_metadata(own)
        write_card(staged, record, branch.repo_id, branch.revision, earlier)


def _copy(files: Iterable[Path], folder: Path, staged: Path) -> None:
    for file in files:
        copy = staged / file.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
