"""Builds the tokenizer.json that transformers.js needs, for Marian's and M2M100's tokenizers.

They come as a SentencePiece model, and a vocabulary that gives its pieces other ids.
"""

from typing import Any

from tokenizers import (
    AddedToken,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
)

_NEVER = -1000.0  # the score of a token that the source's SentencePiece model lacks


def from_sentencepiece(tokenizer: Any) -> Tokenizer | None:
    """`None` for a tokenizer of any other kind."""
    if type(tokenizer).__name__ not in ("MarianTokenizer", "M2M100Tokenizer"):
        return None
    # From an extra, which those two classes need.
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    processor = getattr(tokenizer, "spm_source", None) or tokenizer.sp_model
    proto = ModelProto.FromString(processor.serialized_model_proto())
    languages = getattr(tokenizer, "lang_token_to_id", {})
    known = {index: token for token, index in (tokenizer.get_vocab() | languages).items()}
    tokens = [known.get(index, f"<unused_{index}>") for index in range(max(known) + 1)]
    scores = {each.piece: each.score for each in proto.pieces if each.type == each.NORMAL}

    if proto.trainer_spec.model_type == proto.trainer_spec.BPE:
        built = Tokenizer(_byte_pairs(tokens, scores, tokenizer.unk_token))
    else:
        scored = [(token, scores.get(token, _NEVER)) for token in tokens]
        built = Tokenizer(models.Unigram(scored, tokenizer.unk_token_id))
    if characters := proto.normalizer_spec.precompiled_charsmap:
        built.normalizer = normalizers.Precompiled(characters)
    built.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    built.decoder = decoders.Metaspace()
    built.add_special_tokens([*tokenizer.all_special_tokens, *languages])
    tags = getattr(tokenizer, "supported_language_codes", [])
    built.add_tokens([AddedToken(tag, normalized=False) for tag in tags])

    *before, end = added = [(tokens[index], index) for index in tokenizer("").input_ids]
    template = [*(token for token, _ in before), "$A", end[0]]
    built.post_processor = processors.TemplateProcessing(template, special_tokens=added)
    return built


def _byte_pairs(tokens: list[str], scores: dict[str, float], unknown: str) -> models.BPE:
    """SentencePiece first merges the two neighbours that form the piece with the highest score."""
    ids = {token: index for index, token in enumerate(tokens)}
    pieces = sorted((piece for piece in scores if piece in ids), key=lambda piece: -scores[piece])
    splits = ((piece[:at], piece[at:]) for piece in pieces for at in range(1, len(piece)))
    merges = [(left, right) for left, right in splits if left in ids and right in ids]
    return models.BPE(ids, merges, unk_token=unknown, fuse_unk=True)
