"""Puts off importing torch and transformers, which takes seconds, until something needs them."""

import sys
import threading
from importlib import import_module
from importlib.machinery import ModuleSpec
from itertools import dropwhile
from types import ModuleType
from typing import Any

# transformers' lazy imports fail when two threads start them at once.
IMPORTING = threading.RLock()

_REGISTRATION = "seqloom.modeling.registration"


def register_model_with_transformers() -> None:
    """Register the model with the Auto classes: now, or as soon as transformers is imported."""
    if sys.modules.get("transformers"):
        import_module(_REGISTRATION)
    elif _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


class _RegisteringFinder:
    """Finds modules as the other finders do, and gives some of them a `_RegisteringLoader`.

    Registering imports the model's own modules, so it can't run in the middle of one of those. It
    runs after the outermost import: that of transformers, or of such a module.
    """

    def find_spec(self, name: str, *where: Any) -> ModuleSpec | None:
        is_model = name.startswith(("seqloom.modeling.", "seqloom.configuration"))
        if name != "transformers" and (not is_model or name.startswith("seqloom.modeling.text")):
            return None
        # An earlier finder may be asking the others too, and an old one has no `find_spec`.
        later = [*dropwhile(lambda finder: finder is not self, sys.meta_path)][1:]
        specs = (finder.find_spec(name, *where) for finder in later if hasattr(finder, "find_spec"))
        if spec := next(filter(None, specs), None):
            spec.loader = _RegisteringLoader(spec.loader)  # type: ignore[assignment]
        return spec


class _RegisteringLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        if is_first := _FINDER in sys.meta_path:
            # A new list, because another thread may be looping over the old one.
            sys.meta_path = [finder for finder in sys.meta_path if finder is not _FINDER]
        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        if is_first:
            import_module(_REGISTRATION)


_FINDER: Any = _RegisteringFinder()
