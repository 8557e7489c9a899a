"""Several processes add to one memory at once."""

import sys
from concurrent.futures import ThreadPoolExecutor

import seqloom
from tests.support.helpers import run

SCRIPT = """
import pathlib, sys
sys.modules.update(torch=None)
import seqloom

for number in range(15):
    pathlib.Path(sys.argv[1]).write_text(f"text {number} of {sys.argv[1]}\\tText")
    seqloom.remember("memory.jsonl", sys.argv[1])
"""


def test_no_pair_is_lost(tmp_path):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: run(sys.executable, "-c", SCRIPT, name, cwd=tmp_path), "abc"))
    expected = [f"text {number} of {name}" for number in range(15) for name in "abc"]
    assert sorted(seqloom.read_pairs(tmp_path / "memory.jsonl")["source"]) == sorted(expected)
