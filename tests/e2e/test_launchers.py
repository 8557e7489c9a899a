"""The command under `accelerate launch` with the example configs, and on two nodes."""

import os
import socket
import subprocess
import sys

import pytest
from safetensors.torch import load_file
from torch.testing import assert_close

from tests.support.helpers import ROOT, small_model_folder, word_pairs, write_pairs
from tests.support.runs import saved_steps, weights

SCRIPT = ROOT / "tests" / "support" / "launched.py"
TORCHRUN = ("torch.distributed.run", "--local-addr=127.0.0.1")
JOB = ("train", "pairs.tsv", "--from", "base", "--batch-tokens", 120, "--steps", 6)


def start(*command, cwd, **environment):
    on_cpu = {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    return subprocess.Popen(
        [sys.executable, "-m", *map(str, command)],
        cwd=cwd,
        env=os.environ | on_cpu | {"OMP_NUM_THREADS": "1"} | environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def outcome(process):
    try:
        output = process.communicate(timeout=600)[0]
    finally:
        process.terminate()
    return process.returncode, output


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def accelerate_launch(config, folder):
    launcher = ("accelerate.commands.launch", "--config_file", ROOT / "examples" / f"{config}.yaml")
    address = ("--main_process_port", free_port())  # the host is 127.0.0.1
    status, output = outcome(
        start(*launcher, *address, SCRIPT, *JOB, "--output", config, cwd=folder)
    )
    assert status == 0, output
    assert output.count("Validation: BLEU") == 1
    return output


def two_nodes(*arguments, cwd, **on_the_second):
    launcher = (*TORCHRUN, "--nnodes=2", "--master-addr=127.0.0.1", f"--master-port={free_port()}")
    nodes = [
        start(*launcher, f"--node-rank={rank}", SCRIPT, *arguments, cwd=cwd, **environment)
        for rank, environment in enumerate([{}, on_the_second])
    ]
    return [outcome(node) for node in nodes]


@pytest.fixture(scope="module")
def folder(tokenizer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("launchers")
    small_model_folder(folder / "base", tokenizer, linear_bias=False, dropout=0.2)
    write_pairs(folder / "pairs.tsv", word_pairs(40))
    return folder


@pytest.fixture(scope="module")
def ddp(folder):
    assert "2 processes (DDP)" in accelerate_launch("ddp", folder)
    return folder / "ddp"


def test_the_two_example_configs_train_the_same_model(folder, ddp):
    assert "2 processes (FSDP2)" in accelerate_launch("fsdp2", folder)
    sharded, whole = (load_file(each / "model.safetensors") for each in (folder / "fsdp2", ddp))
    assert_close(sharded, whole, atol=1e-5, rtol=0)


def test_a_run_on_two_nodes_resumes_exactly_after_one_is_killed(folder, ddp):
    command = (*JOB, "--output", "nodes", "--checkpoint-seconds", 1e-6, "--resume")
    (status, output), (killed, _) = two_nodes(*command, cwd=folder, DIE_AFTER="4")
    assert (status, killed) == (1, -9), output
    assert output.count("seqloom: error: Lost the connection to another process") == 1, output
    assert saved_steps(folder / "nodes") == [2, 3]
    (status, output), (other, _) = two_nodes(*command, cwd=folder)
    assert (status, other) == (0, 0), output
    assert "Resuming from step 3." in output
    assert weights(folder / "nodes") == weights(ddp)


@pytest.mark.parametrize("mistake", [("check", "missing.tsv"), ("train", "--stepz")])
def test_under_a_launcher_an_error_is_printed_once(mistake, tmp_path):
    rendezvous = ("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0")
    # With rare checks, the launcher doesn't end the second process before it could print.
    launcher = (*TORCHRUN, *rendezvous, "--nproc-per-node=2", "--monitor-interval=1")
    status, output = outcome(start(*launcher, "-m", "seqloom", *mistake, cwd=tmp_path))
    assert (status, output.count(": error: ")) == (1, 1), output
