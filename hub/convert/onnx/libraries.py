"""Copies the site's JavaScript and WebAssembly, with their licences, from packages on npm."""

import gzip
import logging
import shutil
import subprocess
import tarfile
import tempfile
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from seqloom.common.errors import InputError, Option

logger = logging.getLogger(__name__)

# Compressed here, since not every host does it. Some would unpack a file whose name ends in ".gz".
RUNTIME = "lib/onnxruntime.wasm.gzip"
# For each package and version, its files and their places in the site. Not every host serves
# ".mjs" as JavaScript. transformers.js bundles the other three, so their versions follow from its.
PACKAGES = {
    ("@huggingface/transformers", "4.3.2"): {
        "dist/transformers.min.js": "lib/transformers.js",
        "LICENSE": "lib/transformers.LICENSE.txt",
    },
    ("onnxruntime-web", "1.31.0-dev.20260914-8d85527a0"): {
        "dist/ort-wasm-simd-threaded.mjs": "lib/onnxruntime.js",
        "dist/ort-wasm-simd-threaded.wasm": RUNTIME,
    },
    ("@huggingface/tokenizers", "0.2.0"): {"LICENSE": "lib/tokenizers.LICENSE.txt"},
    ("@huggingface/jinja", "0.5.13"): {"LICENSE": "lib/jinja.LICENSE.txt"},
}
# onnxruntime-web comes without these, so they are taken from the same project's Python package.
_RUNTIME_NOTICES = {
    "LICENSE": "lib/onnxruntime.LICENSE.txt",
    "ThirdPartyNotices.txt": "lib/onnxruntime.NOTICES.txt",
}


def add_libraries(folder: Path) -> None:
    if find_spec("onnxruntime") is None:
        raise InputError("%s needs onnxruntime. Run: pip install onnxruntime", Option("web", True))
    (folder / "lib").mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        _download(scratch)
        for (name, version), places in PACKAGES.items():
            packed = Path(scratch, f"{name.lstrip('@').replace('/', '-')}-{version}.tgz")
            with tarfile.open(packed) as archive:
                for member, place in places.items():
                    stream = archive.extractfile(f"package/{member}")
                    assert stream is not None
                    data = stream.read()
                    data = gzip.compress(data, 6, mtime=0) if place == RUNTIME else data
                    (folder / place).write_bytes(data)
    for name, place in _RUNTIME_NOTICES.items():
        (folder / place).write_bytes(files("onnxruntime").joinpath(name).read_bytes())


def _download(folder: str) -> None:
    """`npm pack` follows the user's own settings and cache. It installs and runs nothing."""
    if (npm := shutil.which("npm")) is None:
        raise InputError(
            "%s needs npm, to get the page's libraries. Install Node.js, which includes it",
            Option("web", True),
        )
    logger.info("Getting the page's libraries with npm.")
    options = ["--ignore-scripts", "--prefer-offline", "--loglevel=error", "--color=false"]
    options += ["--no-update-notifier", f"--pack-destination={folder}"]
    done = subprocess.run(
        [npm, "pack", *options, *map("@".join, PACKAGES)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        cause = done.stderr.strip().partition("\n")[0] or f"status {done.returncode}"
        raise InputError(
            "npm couldn't get the page's libraries (%s). Check your network and npm's settings",
            cause,
        )
