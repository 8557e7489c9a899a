"""An encoder-decoder Transformer that is an ordinary Hugging Face model.

The names here are the public ones. They load on first use, so that `seqloom --help` answers
without importing torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .common import imports as _imports

if TYPE_CHECKING:
    from .common.errors import InputError as InputError
    from .corpus.read import read_pairs as read_pairs
    from .evaluation.metrics import TranslationMetric as TranslationMetric
    from .modeling import SeqloomConfig as SeqloomConfig
    from .modeling import SeqloomForConditionalGeneration as SeqloomForConditionalGeneration
    from .server.command import serve as serve
    from .training.trainer import SeqloomTrainer as SeqloomTrainer
    from .translator import Translator as Translator
    from .workflows.attention import attention as attention
    from .workflows.check import check as check
    from .workflows.convert import convert as convert
    from .workflows.demo import demo as demo
    from .workflows.distill import distill as distill
    from .workflows.evaluate import evaluate as evaluate
    from .workflows.push import push as push
    from .workflows.remember import remember as remember
    from .workflows.score import score as score
    from .workflows.train import train as train
    from .workflows.translate import translate as translate

_HOMES = {
    "InputError": "common.errors",
    "SeqloomConfig": "modeling",
    "SeqloomForConditionalGeneration": "modeling",
    "SeqloomTrainer": "training.trainer",
    "TranslationMetric": "evaluation.metrics",
    "Translator": "translator",
    "attention": "workflows.attention",
    "check": "workflows.check",
    "convert": "workflows.convert",
    "demo": "workflows.demo",
    "distill": "workflows.distill",
    "evaluate": "workflows.evaluate",
    "push": "workflows.push",
    "read_pairs": "corpus.read",
    "remember": "workflows.remember",
    "score": "workflows.score",
    "serve": "server.command",
    "train": "workflows.train",
    "translate": "workflows.translate",
}

# Every other name also registers the model with transformers' Auto classes. If transformers
# isn't imported yet, that happens when it is.
_WITHOUT_MODEL = ("InputError", "TranslationMetric", "check", "read_pairs", "remember")

__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with _imports.IMPORTING:
        if name not in _WITHOUT_MODEL:
            _imports.register_model_with_transformers()
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
