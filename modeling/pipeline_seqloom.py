"""`pipeline("translation", ...)`, with the results that it had before transformers 5 removed it."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from .engine_seqloom import TorchEngine
from .text.directions import choose_pair
from .text.glossary import Glossary, compile_patterns
from .text.results import Translation, summarize_warnings
from .text.segments import Segmenter
from .text.tokens import BadText, Tokens
from .text.translator import Plan, TextTranslator

# transformers looks "translation" up in a saved config only, so a model object needs this name.
OBJECT_TASK = "seqloom-translation"
_WINDOW = 512  # texts of a stream that are read ahead, to batch them by length
_TEXT_SETTINGS = "truncation split_sentences normalize glossary keep src_lang tgt_lang".split()

Result = list[dict[str, Any]]


def declare_pipeline(config: Any) -> None:
    entry = {"impl": "pipeline_seqloom.SeqloomPipeline", "pt": ["AutoModelForSeq2SeqLM"]}
    config.custom_pipelines = getattr(config, "custom_pipelines", {}) | {"translation": entry}


class SeqloomPipeline(Pipeline):
    """Translates a string, a list, or a stream such as a dataset.

    Args:
        precision: For `pipeline()` itself: prepare the model with `for_inference(precision)`.
        src_lang, tgt_lang: For a model of many languages: the codes of those to read and to write.
        split_sentences: Translate sentence by sentence, or not. By default the config says.
        glossary: A dict from terms to what they must become.
        keep: Regular expressions for text that must stay as it is.
        normalize: Apply the text rules, or not. By default the config says.
        return_confidence: Add `confidence`, `doubtful`, `warnings` and `untranslated` to results.
        batch_size: Sentences in a batch. By default a token budget decides.
        return_tensors: Give `translation_token_ids` in place of `translation_text`.
        truncation: Cut a sentence that is over the model's limit, in place of refusing it.
        generation: All other arguments go to `generate()`.
    """

    tokenizer: Any
    _tokens: tuple[object, Tokens] | None = None
    _load_tokenizer: Any = True
    _pipeline_calls_generate: Any = False
    _load_processor: Any = False
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False

    def __init__(self, *args: Any, precision: str | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if precision is not None:
            self.model.for_inference(precision)  # type: ignore[operator]
        languages = map(kwargs.get, ("src_lang", "tgt_lang"))
        choose_pair(self.model.config, self.tokenizer, *languages)  # refuses an unknown one at once
        # pipeline() swaps the entry's names for classes, with which the config can't be printed.
        declare_pipeline(self.model.config)

    def __call__(self, inputs: Any, **given: Any) -> Any:  # type: ignore[override]
        defaults = (
            self._preprocess_params,
            {"batch_size": self._batch_size} | self._forward_params,
            self._postprocess_params,
        )
        stages = [a | b for a, b in zip(defaults, self._sanitize_parameters(**given), strict=True)]
        if (size := stages[1]["batch_size"]) is not None and size < 1:
            raise ValueError(f"batch_size must be above 0, but is {size}.")
        if isinstance(inputs, str | Mapping):
            return self.run_single([(1, inputs)], *stages)[0]
        if hasattr(inputs, "columns"):  # looping over a DataFrame would give its columns' names
            raise _choose_a_column(inputs.columns)
        numbered = enumerate(inputs, 1)
        if not isinstance(inputs, Sequence):
            stream = self._stream(numbered, max(_WINDOW, size or 0), stages)
            return _Counted(stream, len(inputs)) if isinstance(inputs, Sized) else stream
        results = self.run_single(numbered, *stages)
        return [result[0] if len(result) == 1 else result for result in results]

    def _stream(self, numbered: Iterator[Any], size: int, stages: list[Any]) -> Iterator[Result]:
        while window := list(islice(numbered, size)):
            yield from self.run_single(window, *stages)

    def _sanitize_parameters(self, **given: Any) -> tuple[Any, ...]:
        if "precision" in given:
            raise ValueError("Give precision to pipeline(): it can't change between calls.")
        for name in ("return_text", "clean_up_tokenization_spaces", "num_workers"):
            given.pop(name, None)
        before: dict[str, Any] = {name: given.pop(name) for name in _TEXT_SETTINGS if name in given}
        after = {name: given.pop(name) for name in ("return_tensors",) if name in given}
        if before.get("glossary") is not None:
            before["glossary"] = Glossary(before["glossary"])
        if "keep" in before:
            before["keep"] = compile_patterns(before["keep"])
        if "return_confidence" in given:  # the search needs to know it too
            after["return_confidence"] = given["return_confidence"]
        generation = given.pop("generate_kwargs", {})
        generation = given | generation
        if "streamer" in generation:
            before["streamed"] = generation["streamer"] is not None
        return before, generation, after

    def preprocess(  # type: ignore[override]
        self,
        numbered: Iterable[tuple[int, Any]],
        truncation: bool = False,
        streamed: bool = False,
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        **settings: Any,
    ) -> "_Job":
        # A streamer takes one search, and shows its tokens as they are.
        settings |= {"normalize": False} if streamed else {}
        settings["languages"] = choose_pair(self.model.config, self.tokenizer, src_lang, tgt_lang)
        translator = TextTranslator(self.model.config, self._private_tokens(), **settings)
        if streamed:
            translator.segmenter = Segmenter(False, False, "symbols")
        plans = {}
        for number, item in numbered:
            text = _only_column(item) if isinstance(item, Mapping) else item
            if not isinstance(text, str):
                raise TypeError(f"Text {number} must be a string, but is {text!r:.60}.")
            try:
                plans[number] = translator.plan(text, truncation)
            except BadText as error:
                raise ValueError(error.describe(f"Text {number}")) from None
        return _Job(translator, plans)

    def _private_tokens(self) -> Tokens:
        """A copy of the tokenizer, which is made again when the caller has changed the original."""
        tokenizer = self.tokenizer
        languages = [getattr(tokenizer, name, None) for name in ("src_lang", "tgt_lang")]
        state = (tokenizer, len(tokenizer), tokenizer.special_tokens_map, languages)
        if self._tokens is None or self._tokens[0] != state:
            self._tokens = state, Tokens(tokenizer)
        return self._tokens[1]

    def _forward(  # type: ignore[override]
        self, job: "_Job", return_confidence: bool = False, **generation: Any
    ) -> dict[int, list[Translation]]:
        engine, plans = TorchEngine(self.model, **generation), list(job.plans.values())
        options = replace(engine.default_options(), scored=return_confidence)
        found = dict(job.translator.translate(engine, plans, options))
        return {number: found[row] for row, number in enumerate(job.plans)}

    def postprocess(  # type: ignore[override]
        self,
        translations: dict[int, list[Translation]],
        return_tensors: bool = False,
        return_confidence: bool = False,
    ) -> list[Result]:
        for summary in summarize_warnings(translations, "text"):
            warnings.warn(summary, stacklevel=1)

        def result(translation: Translation) -> dict[str, Any]:
            assessment = translation.assessment() if return_confidence else {}
            if return_tensors:
                return {"translation_token_ids": self._ids(translation), **assessment}
            return {"translation_text": translation.text, **assessment}

        return [list(map(result, row)) for row in translations.values()]

    def _ids(self, translation: Translation) -> torch.Tensor:
        if translation.ids or not translation.text.strip():
            return torch.tensor(translation.ids)
        ids = self._private_tokens().encode_target(translation.text)
        return torch.tensor([self.model.config.decoder_start_token_id, *ids])


@dataclass(frozen=True)
class _Job:
    translator: TextTranslator
    plans: dict[int, Plan]  # by the text's number


class _Counted(Iterator[Result]):
    """A stream of results with a length, for a progress bar."""

    def __init__(self, results: Iterator[Result], count: int) -> None:
        self.results, self.count = results, count

    def __next__(self) -> Result:
        return next(self.results)

    def __len__(self) -> int:
        return self.count


def _only_column(row: Mapping[str, Any]) -> Any:
    if len(row) != 1:
        raise _choose_a_column(row)
    return next(iter(row.values()))


def _choose_a_column(names: Iterable[str]) -> ValueError:
    return ValueError(f"The rows have the columns {list(names)}. Choose one, as rows[name].")


if OBJECT_TASK not in PIPELINE_REGISTRY.supported_tasks:
    PIPELINE_REGISTRY.register_pipeline(OBJECT_TASK, SeqloomPipeline, AutoModelForSeq2SeqLM)
    # With this attribute, saving a pipeline would declare the second name in the config.
    delattr(SeqloomPipeline, "_registered_impl")
