"""Gives NLLB or M2M100 a code for each language that it lacks, started from a relative's."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from langcodes import Language
from tokenizers import AddedToken
from torch.nn.utils.rnn import pad_sequence

from seqloom.common.errors import InputError, Option
from seqloom.common.languages import is_tag, language_tag, subtags
from seqloom.hub.convert.language_pair import find_code, lacks_language
from seqloom.modeling.text.directions import language_ids
from seqloom.modeling.transformer.labels import IGNORED
from seqloom.training.augment.sampling import sample_pairs
from seqloom.training.distributed import on_main_process
from seqloom.training.progress import with_progress
from seqloom.training.vocabulary import add_embeddings, add_tokens

from .data import RunData

logger = logging.getLogger(__name__)

# Every code is tried on a few pairs, and the best ones on more: (pairs, codes that go on).
_ROUNDS = ((4, 10), (32, 1))
_LONGEST_SOURCE, _LONGEST_TARGET = 32, 16  # tokens; the first show the language


def add_language_codes(
    model: Any,
    tokenizer: Any,
    data: RunData,
    languages: Sequence[str],
    related: str | None,
    device: torch.device,
) -> bool:
    """Add a code for each of `languages` that the model lacks. Return whether there was any."""
    ids = language_ids(model.config, tokenizer)
    new = [each for each in dict.fromkeys(languages) if lacks_language(model, tokenizer, each)]
    if related is not None and not new:
        raise InputError(
            "%s is for a language that NLLB or M2M100 lacks, and this run has none. Leave it out, "
            "or name the new language with %s.",
            *(Option("related_language"), Option("target_language")),
        )
    for language in new:
        if related is None:
            choose = partial(_closest_code, model.to(device).eval(), tokenizer, data, language, ids)
            relative = on_main_process(choose)
            model.cpu()
        else:
            relative = find_code(language_tag(related, "related_language"), ids, "related_language")
        token = AddedToken(_token(language, relative), special=True, normalized=False)
        (id,) = add_tokens(tokenizer, [token]).values()
        add_embeddings(model, {id: {ids[relative]: 1}}, noise=0.1)
        logger.warning(
            "The model lacks %s, so it gets the new code %s, started from %s (see %s).",
            *(language, token.content, relative, Option("related_language")),
        )
    return bool(new)


def _token(language: str, relative: str) -> str:
    """Spell it as the family does: "nij_Latn" beside "ind_Latn", and "__nij__" beside "id"."""
    if "_" not in relative or not is_tag(language):
        return f"__{language}__"
    code, *rest = subtags(language)
    script = next((part.title() for part in rest if len(part) == 4), relative.partition("_")[2])
    with suppress(LookupError):
        return f"{code if len(code) == 3 else Language.get(code).to_alpha3()}_{script}"
    return f"__{language}__"


def _closest_code(
    model: Any, tokenizer: Any, data: RunData, language: str, ids: dict[str, int]
) -> str:
    """The code under which the model finds the language's texts likeliest."""
    direction = next((d for d in data.splits if language in d), next(iter(data.splits)))
    order = -1 if direction.source == language else 1  # so that the language is the target
    start = []
    with suppress(InputError):  # the other language may be new too
        start = [ids[find_code(direction[::order][0], ids, "source_language")]]

    def encoded(text: str, longest: int) -> list[int]:
        return list(tokenizer(text, add_special_tokens=False, verbose=False).input_ids[:longest])

    codes = list(ids)
    for count, kept in _ROUNDS:
        pairs = [pair[::order] for pair in sample_pairs(data.splits[direction].train, count)]
        sources = [[*start, *encoded(s, _LONGEST_SOURCE), tokenizer.eos_token_id] for s, _ in pairs]
        targets = [encoded(target, _LONGEST_TARGET) for _, target in pairs]
        tried = with_progress(codes, "Finding a related language", len(codes))
        losses = {code: _loss(model, sources, targets, ids[code]) for code in tried}
        codes = sorted(codes, key=losses.__getitem__)[:kept]
    return codes[0]


@torch.no_grad()
def _loss(model: Any, sources: list[list[int]], targets: list[list[int]], code: int) -> float:
    def padded(rows: list[list[int]], value: int) -> torch.Tensor:
        return pad_sequence([*map(torch.tensor, rows)], True, value).to(model.device)

    inputs = padded(sources, model.config.pad_token_id)
    labels = padded([[code, *ids] for ids in targets], IGNORED)
    written = model.prepare_decoder_input_ids_from_labels(labels)
    labels[:, 0] = IGNORED  # the code is forced, so its own probability says nothing
    mask = inputs != model.config.pad_token_id
    return float(model(inputs, mask, decoder_input_ids=written, labels=labels).loss)
