"""What a process that is ended while it writes leaves behind."""

import signal
import subprocess
import sys

import pytest

from seqloom.common.atomic import whole_file, whole_folder
from tests.support.helpers import names_in

# The command line, with a conversion that sends itself a signal while it writes.
COMMAND = """
import pathlib, signal, sys, seqloom
from seqloom.cli import main
from seqloom.common import atomic

def convert(output, **_):
    with getattr(atomic, sys.argv[1])(pathlib.Path(output)):
        signal.raise_signal(int(sys.argv[2]))

seqloom.convert = convert
sys.exit(main(["convert", "model", sys.argv[3]]))
"""


def end(write, number, output):
    command = [sys.executable, "-c", COMMAND, write.__name__, str(int(number)), output]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("write", [whole_file, whole_folder])
def test_sigterm_leaves_nothing(write, tmp_path):
    done = end(write, signal.SIGTERM, tmp_path / "output")
    assert (done.returncode, done.stderr) == (143, "seqloom: terminated.\n")
    assert names_in(tmp_path) == set()


@pytest.mark.parametrize(
    ("write", "exists"), [(whole_file, False), (whole_folder, False), (whole_folder, True)]
)
def test_the_next_attempt_removes_the_draft_of_a_killed_one(write, exists, tmp_path):
    output = tmp_path / "output"
    if exists:
        output.mkdir()
    assert end(write, signal.SIGKILL, output).returncode == -signal.SIGKILL
    assert list(tmp_path.rglob("*.unfinished"))
    with write(output):
        pass
    assert list(tmp_path.rglob("*")) == [output]
