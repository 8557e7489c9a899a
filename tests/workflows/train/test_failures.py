"""A run that fails keeps its last good checkpoint, and says how to continue."""

import errno
import json
import os
import resource
from functools import partial
from pathlib import Path

import pytest
import torch
from transformers import AutoModel

import seqloom
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.migrations import FORMAT
from seqloom.training.run.recipe_trainer import RecipeTrainer
from tests.support.runs import SAVE_EVERY_STEP, saved_steps, weights


def test_a_checkpoint_with_a_file_cut_or_missing_is_named(job, stopped):
    (checkpoint,) = RunFolder(stopped).checkpoints()
    for name in ("seqloom_run.json", "optimizer.pt", "rng_state.pth", "model.safetensors"):
        file = checkpoint / name
        whole = file.read_bytes()
        for damage in (partial(file.write_bytes, whole[:100]), file.unlink):
            damage()
            with pytest.raises(seqloom.InputError, match="checkpoint-4 is damaged"):
                seqloom.train(**job, output=stopped, resume=True)
        file.write_bytes(whole)


def test_a_checkpoint_of_a_later_format_is_refused(job, stopped):
    file = RunFolder(stopped).checkpoints()[-1] / "seqloom_run.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"format": FORMAT + 1}))
    with pytest.raises(seqloom.InputError, match="is from a later seqloom"):
        seqloom.train(**job, output=stopped, resume=True)


@pytest.mark.parametrize("room", [100, 60_000, 100_000])  # fails at code, weights, optimiser
def test_a_full_disk_keeps_the_last_checkpoint(job, uninterrupted, tmp_path, monkeypatch, room):
    limits, save = resource.getrlimit(resource.RLIMIT_FSIZE), RecipeTrainer._save_checkpoint

    def save_with_little_room(self, *arguments):
        if self.state.global_step == 3:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            save(self, *arguments)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    with monkeypatch.context() as patch:
        patch.setattr(RecipeTrainer, "_save_checkpoint", save_with_little_room)
        with pytest.raises(
            seqloom.InputError, match=r"Can't save in .* Make room, .* `resume=True`"
        ):
            seqloom.train(**job, **SAVE_EVERY_STEP, output=tmp_path)
    assert saved_steps(tmp_path) == [1, 2]
    assert weights(seqloom.train(**job, output=tmp_path, resume=True).output) == weights(
        uninterrupted
    )


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (lambda _: torch.empty(2**60, dtype=torch.int8), "Out of memory.* lower `batch_tokens`"),
        (lambda model: model.encoder.norm.weight.data.fill_(torch.nan), "lower `learning_rate`"),
    ],
)
def test_a_failure_names_the_last_good_checkpoint(job, tmp_path, after_step, failure, message):
    after_step(4, failure)  # a step without validation, so no loss shows it
    with pytest.raises(seqloom.InputError, match=f"{message}.*`from_=.*checkpoint-3'` "):
        seqloom.train(**job | SAVE_EVERY_STEP | {"steps": 100}, output=tmp_path)
    model = AutoModel.from_pretrained(RunFolder(tmp_path).checkpoints()[-1])
    assert all(parameter.isfinite().all() for parameter in model.parameters())


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux's list of mappings")
def test_no_checkpoint_is_mapped_when_it_is_deleted(job, stopped, monkeypatch):
    mapped, discard = {}, RunFolder.discard

    def noting(self, checkpoint):
        mapped[checkpoint.name] = f"{checkpoint}/" in Path("/proc/self/maps").read_text()
        discard(self, checkpoint)

    monkeypatch.setattr(RunFolder, "discard", noting)
    seqloom.train(**job, **SAVE_EVERY_STEP, output=stopped, resume=True)
    assert mapped == {f"checkpoint-{step}": False for step in range(4, 15)}


def test_a_checkpoint_that_another_program_holds_open_on_nfs_stops_no_run(
    job, uninterrupted, tmp_path, monkeypatch, caplog
):
    unlink = os.unlink

    def busy(name, **where):
        if str(name).endswith("optimizer.pt"):
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))
        unlink(name, **where)

    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", busy)
        seqloom.train(**job, **SAVE_EVERY_STEP, output=tmp_path)
    assert weights(tmp_path) == weights(uninterrupted)
    assert f"Can't delete {RunFolder(tmp_path).scratch}" in caplog.text
    seqloom.train(**job, output=tmp_path, resume=True)
    assert not RunFolder(tmp_path).workspace.exists()
