"""The commands beside other programs."""

import json
import subprocess
import sys
import threading

import pytest

import seqloom
from tests.support.corpora import write_lines
from tests.support.helpers import run


def test_a_piped_line_is_answered_before_the_next_is_sent(trained):
    command = [sys.executable, "-m", "seqloom", "translate", str(trained.output)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        answers = []
        for line in ("cat dog", "", "big dog"):
            print(line, file=process.stdin, flush=True)
            answers.append(process.stdout.readline())
        watchdog.cancel()
    assert (answers, process.returncode) == (["Hund Katze\n", "\n", "Hund groß\n"], 0)


@pytest.mark.parametrize(("tokenize", "references"), [(None, 1), ("none", 1), (None, 2)])
def test_evaluate_equals_sacrebleus_own_command(trained, unseen, tmp_path, tokenize, references):
    pairs = [(s, t + " heute." * (n % 3 == 0)) for n, (s, t) in enumerate(unseen)]
    rows = [(s, t, t.replace("heute", "jetzt") if n % 2 else s) for n, (s, t) in enumerate(pairs)]
    rows += [("", "ohne Quelle", "keine"), ("cat dog", "", "Hund"), ("big dog", "Hund groß", "")]
    rows += [("", "", "")]
    columns = list(zip(*rows, strict=True))[: 1 + references]
    files = [write_lines(tmp_path / str(n), column) for n, column in enumerate(columns)]
    ours = seqloom.evaluate(trained.output, *files, tokenize=tokenize)
    seqloom.translate(trained.output, input=files[0], output=tmp_path / "output")
    flags = ["-i", "output", "-m", "bleu", "chrf", "-w", "8", "-tok", tokenize or "13a"]
    theirs = json.loads(run(sys.executable, "-m", "sacrebleu", *files[1:], *flags, cwd=tmp_path))
    for name, expected in zip(("bleu", "chrf"), theirs, strict=True):
        assert ours[name] == pytest.approx(expected["score"], abs=1e-7)
        assert ours[f"{name}_signature"] == expected["signature"]
        assert 20 < ours[name] < 99
