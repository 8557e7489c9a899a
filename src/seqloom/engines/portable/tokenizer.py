"""A tokenizer that needs only the tokenizers library, and so loads without transformers."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

from tokenizers import Tokenizer

# What the text layer reads of a transformers tokenizer. Most have only the first four.
ATTRIBUTES = (
    *("eos_token_id", "unk_token_id", "all_special_tokens", "all_special_ids"),
    *("prefix_tokens", "suffix_tokens", "src_lang", "tgt_lang"),
)
# transformers' `clean_up_tokenization_spaces` removes the spaces of these.
_SPACED = (" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're")


class PlainTokenizer:
    """As much of a transformers tokenizer as the text layer needs to translate.

    `settings` has its "attributes", whether it "splits_special_tokens" and "cleans_up", and what
    the text "a" becomes when it is encoded and decoded: "decoded_a".
    """

    def __init__(self, folder: Path, settings: Mapping[str, Any]) -> None:
        vars(self).update(settings["attributes"])
        self.init_kwargs = json.loads((folder / "tokenizer_config.json").read_bytes())
        self._spaced = _SPACED if settings["cleans_up"] else ()
        backend: Any = Tokenizer.from_file(str(folder / "tokenizer.json"))
        splits = settings["splits_special_tokens"]
        if hasattr(backend, "compile"):  # tokenizers 1.0, which an exported folder may meet
            backend.truncation = backend.padding = None
            self._backend = backend.compile()
            self._encode = partial(self._backend.encode, encode_special_tokens=splits)
        else:
            backend.no_truncation()
            backend.no_padding()
            backend.encode_special_tokens = splits
            self._backend, self._encode = backend, backend.encode
        # tokenizers 1.0 leaves the first word's space, which our own tokenizers' decoder removes.
        decoded = self._backend.decode(self._encode("a").ids, True)
        self._surplus = " " * (decoded == " " + settings["decoded_a"])

    def __call__(
        self, texts: Sequence[str], add_special_tokens: bool = True, verbose: bool = False
    ) -> dict[str, list[list[int]]]:
        encode = self._encode
        return {"input_ids": [encode(t, add_special_tokens=add_special_tokens).ids for t in texts]}

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # no call changes it

    def decode(self, ids: Sequence[int], skip_special_tokens: bool = False) -> str:
        text = self._backend.decode(ids, skip_special_tokens).removeprefix(self._surplus)
        for spaced in self._spaced:
            text = text.replace(spaced, spaced.strip())
        return text

    def get_vocab(self) -> dict[str, int]:
        return self._backend.get_vocab()

    def get_added_vocab(self) -> dict[str, int]:
        return {token.content: id for id, token in self._backend.get_added_tokens_decoder().items()}
