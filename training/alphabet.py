"""Adds a corpus's missing characters to a trained tokenizer. Other text keeps its ids."""

import json
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from tokenizers import AddedToken, Tokenizer

from .tokenizer import unknown_id
from .vocabulary import Mixtures, add_tokens

_BATCH = 1000
# SentencePiece reads a run of unknown characters as one piece, which needs a token of its own.
_LONGEST_RUN = 3


def add_missing_characters(tokenizer: Any, texts: Iterable[str]) -> dict[str, int]:
    """Return the new tokens and their ids.

    They are no `AddedToken`s in a fast tokenizer, which would put a space after each.
    """
    if (unknown := unknown_id(tokenizer)) in (None, tokenizer.eos_token_id):
        return {}
    if tokenizer.is_fast:
        return _extend_model(tokenizer, _missing_characters(tokenizer, texts, unknown))
    if not hasattr(tokenizer, "sp_model_kwargs"):
        return {}
    pieces = _missing_pieces(tokenizer, texts, unknown)
    if pieces:  # so that SentencePiece gets whole texts, and only its pieces are looked up
        tokenizer.split_special_tokens = tokenizer.init_kwargs["split_special_tokens"] = True
    return add_tokens(tokenizer, [AddedToken(piece, normalized=False) for piece in pieces])


def initial_mixtures(new: dict[str, int], tokenizer: Any) -> Mixtures:
    """Halfway between a similar character and the unknown token, which stood for it so far."""
    unknown = unknown_id(tokenizer)
    assert unknown is not None
    return {
        id: {other: weight / 2 for other, weight in similar.items()} | {unknown: 0.5}
        for id, similar in similar_tokens(new, tokenizer).items()
    }


def similar_tokens(new: dict[str, int], tokenizer: Any) -> Mixtures:
    """Start Ä from ä + A - a, and ő from o."""
    known = {token: id for token, id in tokenizer.get_vocab().items() if token not in new}

    def mixture(character: str) -> dict[int, float]:
        other, plain = character.swapcase(), unicodedata.normalize("NFKD", character)[0]
        if len({other, plain, plain.swapcase()} & known.keys()) == 3:
            return {known[other]: 1, known[plain]: 1, known[plain.swapcase()]: -1}
        return next(({known[each]: 1} for each in (other, plain) if each in known), {})

    return {id: mixture(character) for character, id in new.items()}


def _missing_characters(tokenizer: Any, texts: Iterable[str], unknown: int | None) -> list[str]:
    normalizer, characters = tokenizer.backend_tokenizer.normalizer, set[str]()
    for text in _in_batches(texts):
        characters.update(normalizer.normalize_str(text) if normalizer else text)
    vocabulary = tokenizer.get_vocab()
    absent = sorted(each for each in characters if each not in vocabulary and not each.isspace())
    return [each for each in absent if unknown in tokenizer(each)["input_ids"]]


def _extend_model(tokenizer: Any, characters: list[str]) -> dict[str, int]:
    state = json.loads(tokenizer.backend_tokenizer.to_str())
    model, vocabulary = state["model"], tokenizer.get_vocab()
    marks_words = model.get("continuing_subword_prefix") or model.get("end_of_word_suffix")
    if not characters or model["type"] not in ("Unigram", "BPE") or marks_words:
        return {}
    new = {character: id for id, character in enumerate(characters, max(vocabulary.values()) + 1)}
    # Added tokens are numbered after the model's own, so they keep their ids only by joining those.
    tokens = sorted((vocabulary | new).items(), key=lambda item: item[1])
    if model["type"] == "BPE":
        model["vocab"] = dict(tokens)
    else:
        rarest = min(score for _, score in model["vocab"])
        model["vocab"] += [[token, rarest] for token, id in tokens if id >= len(model["vocab"])]
    tokenizer.backend_tokenizer.model = Tokenizer.from_str(json.dumps(state)).model
    return new


def _missing_pieces(tokenizer: Any, texts: Iterable[str], unknown: int | None) -> list[str]:
    """For Marian and M2M100, whose tokenizers look SentencePiece's pieces up in a table."""
    names = ("sp_model", "spm_source", "spm_target")
    models = [getattr(tokenizer, name) for name in names if hasattr(tokenizer, name)]
    pieces = set[str]()
    for text in _in_batches(texts):
        for model in models:
            runs = {
                piece
                for piece in model.encode(text, out_type=str)
                if model[piece] == model.unk_id()
            }
            pieces.update(*runs, (run for run in runs if len(run) <= _LONGEST_RUN))
    return sorted(each for each in pieces if tokenizer.convert_tokens_to_ids(each) == unknown)


def _in_batches(texts: Iterable[str]) -> Iterator[str]:
    rest = iter(texts)
    while batch := list(islice(rest, _BATCH)):
        yield " ".join(batch)
