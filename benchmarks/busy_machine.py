"""The steps of a timed run on an idle machine, and beside busy processes, for docs/training.md.

python benchmarks/busy_machine.py DATA [--minutes 0.5] [--rounds 3] [--busy 1]
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from support.corpora import multi30k


def steps_beside(busy: int, data: Path, minutes: str) -> int:
    others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(busy)]
    try:
        with tempfile.TemporaryDirectory() as folder:
            files, model = multi30k(data, Path(folder), 7000).training[:2], Path(folder) / "model"
            command = [sys.executable, "-m", "seqloom", "train", *files, "--output", model]
            subprocess.run([*command, "--minutes", minutes], stdout=sys.stderr, check=True)
            return json.loads((model / "training_record.json").read_bytes())["run"]["steps"]
    finally:
        for other in others:
            other.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", default="0.5")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--busy", type=int, default=1)
    options = parser.parse_args()
    rounds = [
        [steps_beside(busy, options.data, options.minutes) for busy in (0, options.busy)]
        for _ in range(options.rounds)
    ]
    idle, busy = map(statistics.median, zip(*rounds, strict=True))
    print(f"{idle:.0f} steps when idle, {busy:.0f} when busy: {busy / idle:.0%}")


if __name__ == "__main__":
    main()
