"""A run that is killed while it saves resumes exactly."""

import os
import signal
import subprocess
import sys
import time

import torch

import seqloom
from seqloom.training.run.folder import RunFolder
from tests.support.helpers import word_pairs, write_pairs
from tests.support.runs import SAVE_EVERY_STEP, resume_command, saved_steps, weights


def test_a_kill_during_a_save_changes_no_weight(tmp_path):
    file = write_pairs(tmp_path / "pairs.tsv", word_pairs(40))
    job = {"file": file, "batch_tokens": 120, "steps": 10}
    command = [
        sys.executable,
        "-m",
        "seqloom",
        *resume_command(job | SAVE_EVERY_STEP, tmp_path / "m"),
    ]
    threads = {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    half_written = RunFolder(tmp_path / "m").scratch / "checkpoint-4"
    with subprocess.Popen(command, env=os.environ | threads) as process:
        while process.poll() is None and not half_written.exists():
            time.sleep(0.001)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert saved_steps(tmp_path / "m")
    seqloom.train(**job, output=tmp_path / "m", resume=True)
    assert weights(tmp_path / "m") == weights(seqloom.train(**job, output=tmp_path / "n").output)
