"""`seqloom.train` sets up the memory of its process, and so do the documented variables."""

import platform
import re
import sys

import pytest
import torch

from seqloom.modeling.fast.prepare import has_bf16
from tests.support.helpers import ROOT, run, word_pairs, write_pairs

GROWTH_OVER_MANY_SHAPES = """
import psutil, torch
{start}
x, weight, sizes = torch.ones(2000, 128).bfloat16(), torch.ones(512, 128).bfloat16(), []
for rows in range(2000, 1200, -1):
    x[:rows] @ weight.T
    sizes.append(psutil.Process().memory_info().rss)
print((sizes[-1] - sizes[300]) // 10**6)  # by then the caches are full
"""
TRAIN = "seqloom.train('pairs.tsv', output='out', from_={base!r}, steps=1)"
# glibc takes a large block directly from the system, and returns it when it is freed.
MEGABYTES_RETURNED = """
import ctypes, psutil
{start}
libc, process = ctypes.CDLL(None), psutil.Process()
libc.malloc.restype = ctypes.c_void_p
blocks = [ctypes.c_void_p(libc.malloc(20 * 10**6)) for _ in range(20)]
before = process.memory_info().vms
for block in blocks:
    libc.free(block)
print((before - process.memory_info().vms) // 10**6)
"""


@pytest.fixture
def documented_variables(monkeypatch):
    """The variables that the manual gives for other scripts. They are unset in this process."""
    manual = (ROOT / "docs" / "training.md").read_text("utf-8")
    variables = dict(re.findall(r"^export (\w+)=(\d+)$", manual, re.MULTILINE))
    assert len(variables) == 4
    for name in variables:
        monkeypatch.delenv(name, raising=False)
    return variables


def megabytes(code, folder, **environment):
    """Run the code in a new process, and return the last number that it prints."""
    write_pairs(folder / "pairs.tsv", word_pairs(40))
    printed = run(sys.executable, "-c", code, cwd=folder, CUDA_VISIBLE_DEVICES="", **environment)
    return int(printed.split()[-1])


@pytest.mark.skipif(not has_bf16(torch.device("cpu")), reason="needs a processor with bf16")
@pytest.mark.parametrize("set_by", ["train", "variables"])
def test_memory_does_not_grow_with_the_shapes_of_batches(
    set_by, documented_variables, stock_model, tmp_path
):
    start = "import seqloom; " + TRAIN.format(base=str(stock_model("bart")))
    start, variables = (start, {}) if set_by == "train" else ("", documented_variables)
    growth = megabytes(GROWTH_OVER_MANY_SHAPES.format(start=start), tmp_path, **variables)
    assert growth < 100  # about 300 without a limit


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_freed_memory_is_kept_by_train_and_by_the_variables(
    documented_variables, stock_model, tmp_path
):
    plain = MEGABYTES_RETURNED.format(start="")
    assert megabytes(plain, tmp_path) > 300
    assert megabytes(plain, tmp_path, **documented_variables) < 20
    start = "import seqloom; " + TRAIN.format(base=str(stock_model("bart")))
    assert megabytes(MEGABYTES_RETURNED.format(start=start), tmp_path) < 20
