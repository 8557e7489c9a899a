"""Stock models with random weights, and tokenizers of their own classes trained on given texts.

The benchmarks and the tests use them in place of published models.
"""

import json
from pathlib import Path
from typing import Any

import sentencepiece
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

FAMILIES = ("marian", "pegasus", "bart", "m2m100", "nllb", "t5", "flan-t5")
_FAIRSEQ_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]


def save_random_model(
    family: str, folder: Path, texts: list[str], pieces: int = 60, width: int = 16
) -> Path:
    folder.mkdir()
    tokenizer = _tokenizer(family, folder, texts, pieces)
    torch.manual_seed(0)
    config = _config(family, tokenizer, width)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    if family == "flan-t5":
        model.lm_head.weight = torch.nn.Parameter(torch.empty_like(model.shared.weight))
    for name, tensor in model.state_dict().items():
        if "embed_positions" not in name or family == "bart":  # the others' are sinusoids
            is_table = "shared" in name or "embed_tokens" in name or "lm_head" in name
            std = (1 if is_table else 2) / width**0.5
            is_gain = "norm" in name and name.endswith("weight")
            tensor.normal_(float(is_gain), std if tensor.ndim == 2 and len(tensor) > 1 else 0.05)
    model.generation_config.max_length = 20
    model.generation_config.no_repeat_ngram_size = 2  # or it would write one token over and over
    if family == "marian":
        model.generation_config.bad_words_ids = [[config.pad_token_id]]
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def _config(family: str, tokenizer: Any, width: int) -> Any:
    pad, end = tokenizer.pad_token_id, tokenizer.eos_token_id
    size = max(len(tokenizer), 1 + max(getattr(tokenizer, "id_to_lang_token", [0])))
    spare = 0 if family == "marian" else 3  # rows that no token has
    start = end if family in ("bart", "m2m100", "nllb") else pad
    common = {"vocab_size": size + spare, "d_model": width, "decoder_start_token_id": start}
    common |= {"pad_token_id": pad, "eos_token_id": end}
    if "t5" in family:
        flan = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
        # The stock class fails to generate with a decoder deeper than its encoder.
        shape = {"num_layers": 3, "num_decoder_layers": 2, "num_heads": 3, "d_kv": 4, "d_ff": 24}
        return transformers.T5Config(**common, **shape, **(flan if family == "flan-t5" else {}))
    common |= {"encoder_layers": 2, "decoder_layers": 3, "max_position_embeddings": 256}
    for stack in ("encoder", "decoder"):
        common |= {f"{stack}_attention_heads": 2, f"{stack}_ffn_dim": 2 * width}
    if family in ("m2m100", "nllb"):
        return transformers.M2M100Config(**common)
    common |= {"forced_eos_token_id": end, "scale_embedding": family != "bart"}
    common["activation_function"] = {"marian": "swish", "pegasus": "relu", "bart": "gelu"}[family]
    return transformers.AutoConfig.for_model(family, **common)


def _tokenizer(family: str, folder: Path, texts: list[str], pieces: int) -> Any:
    if family == "bart":
        split = pre_tokenizers.ByteLevel(add_prefix_space=False)
        return transformers.BartTokenizer(*_byte_pairs(texts, 256 + pieces, split))
    if family == "nllb":
        vocabulary, merges = _byte_pairs(texts, pieces, pre_tokenizers.Metaspace())
        return transformers.NllbTokenizer(vocabulary, merges)

    file = folder / ("source.spm" if family == "marian" else "sentencepiece.bpe.model")
    with file.open("wb") as stream:
        settings = {"vocab_size": pieces, "hard_vocab_limit": False, "minloglevel": 2}
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts), model_writer=stream, character_coverage=1, **settings
        )
    trained = sentencepiece.SentencePieceProcessor(str(file))
    scored = [(trained.id_to_piece(i), trained.get_score(i)) for i in range(3, len(trained))]
    if family not in ("marian", "m2m100"):
        file.unlink()
        specials = [(token, 0.0) for token in ("<pad>", "</s>", "<unk>")]
        return transformers.T5Tokenizer(specials + scored, extra_ids=0)

    tokens, vocabulary = [piece for piece, _ in scored], folder / "vocab.json"
    marian = ["</s>", "<unk>", ">>deu<<", ">>fra<<", *tokens, "<pad>"]
    tokens = marian if family == "marian" else _FAIRSEQ_SPECIALS + tokens
    vocabulary.write_text(json.dumps({token: i for i, token in enumerate(tokens)}))
    if family == "marian":
        return transformers.MarianTokenizer(str(file), str(file), str(vocabulary))
    return transformers.M2M100Tokenizer(str(vocabulary), str(file))


def _byte_pairs(texts: list[str], size: int, split: Any) -> tuple[dict[str, int], list[Any]]:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = split
    trainer = trainers.BpeTrainer(
        vocab_size=size, special_tokens=_FAIRSEQ_SPECIALS, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    model = json.loads(tokenizer.to_str())["model"]
    return model["vocab"], [tuple(pair) for pair in model["merges"]]
