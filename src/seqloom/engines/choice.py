"""Chooses the engine. It imports torch only if torch may be the choice."""

import sys
from importlib.metadata import version
from importlib.util import find_spec

from seqloom.common.errors import InputError, Option, check_choice
from seqloom.common.files import StrPath
from seqloom.common.imports import IMPORTING

from .loaded import LoadedModel, Unsupported

ENGINES = ("auto", "torch", "ctranslate2")
_PRECISIONS = ("auto", "fp32", "bf16", "int8")
_ASKED = "it was asked for"


def load_model(
    name: StrPath, engine: str, precision: str, device: str | None, padding: bool = True
) -> LoadedModel:
    check_choice("engine", engine, ENGINES)
    check_choice("precision", precision, _PRECISIONS)
    reason = _ASKED
    try:
        if engine != "torch":
            return _on_ctranslate2(name, engine == "auto", precision, device, padding)
    except Unsupported as obstacle:
        if engine == "ctranslate2":
            raise InputError(
                "%s can't run %s, because %s. Leave it out.",
                *(Option("engine", engine), name, obstacle),
            ) from obstacle
        reason = str(obstacle)
    with IMPORTING:
        from .on_torch import load_on_torch
    return load_on_torch(name, precision, device, reason)


def _on_ctranslate2(
    name: StrPath, is_auto: bool, precision: str, device: str | None, padding: bool
) -> LoadedModel:
    if device is not None and str(device) != "cpu":
        raise Unsupported("seqloom runs CTranslate2 only on a CPU")
    if precision == "bf16":
        raise Unsupported("CTranslate2 has no bf16 on a CPU")
    if find_spec("ctranslate2") is None:
        raise Unsupported("the package ctranslate2 is not installed")
    try:
        from .on_ctranslate2 import load_on_ctranslate2
    except ImportError as error:  # as when the system refuses its compiled library
        raise Unsupported(f"ctranslate2 doesn't load here ({error})") from error
    if is_auto and device is None and _has_gpu():
        raise Unsupported("there is a GPU")
    reason = "it is the faster one on a CPU" if is_auto else _ASKED
    return load_on_ctranslate2(name, precision, padding, reason)


def _has_gpu() -> bool:
    """torch is asked only if it is loaded already, or if its build and the drivers allow a GPU."""
    import ctranslate2

    if "torch" not in sys.modules:
        build = version("torch").partition("+")[2]
        is_for_others = build.startswith(("rocm", "xpu"))
        if build.startswith("cpu") or not (is_for_others or ctranslate2.get_cuda_device_count()):
            return False
    with IMPORTING:
        from seqloom.common.devices import best_device
    return best_device().type != "cpu"
