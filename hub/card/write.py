"""Writes the model card, README.md, from a folder's config and its training record."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData
from safetensors import safe_open

from seqloom.common.languages import is_tag, language_name

from ..model_files import needs_sentencepiece
from ..run_record import RunRecord, weight_files
from .authorship import checksum_line
from .curve import CURVE, draw_curve
from .markdown import code, one_line, plain
from .metadata import CardMetadata

CARD = "README.md"
_PARAGRAPHS: dict[bool | None, str] = {
    True: "the pipeline takes them sentence by sentence",
    False: "taken whole",
}
_METRICS = {"bleu": "BLEU", "chrf": "chrF"}

Directions = list[dict[str, Any]]  # as the config lists them
_AUGMENTATIONS = {
    "substitution": "substitution of aligned words",
    "cropping": "cropping to phrases",
}


def write_card(
    folder: Path,
    record: RunRecord,
    name: str,
    revision: str | None = None,
    earlier: Mapping[str, Any] | None = None,
) -> None:
    """Write the card and the picture of the learning curve into `folder`.

    Args:
        name: What the card's snippet loads: the folder's name, or the repository's id.
        revision: The branch that the snippet loads.
        earlier: An earlier card's metadata. It fills in the fields that the record lacks.
    """
    about, title = CardMetadata(**record.get("about", {})), one_line(name.rpartition("/")[2])
    config = json.loads((folder / "config.json").read_bytes())
    directions = config.get("directions") or []
    sections = [
        f"# {plain(title)}",
        _summary(about, directions),
        _usage(folder, name, revision, record),
        _directions(directions) if directions[1:] else "",
        _scores(record) if "scores" in record else "",
        _model(folder, config, about, record),
        _training(record) if "run" in record else "",
    ]
    body = "\n\n".join(filter(None, sections))
    metadata = _metadata(title, about, record, directions)
    if metadata.base_model == name:
        metadata.base_model = None
    for key, value in (earlier or {}).items():
        family = str(key).partition("_")[0]  # license_name goes with license
        if metadata.get(key) is None and family not in about.hub_fields():
            metadata[key] = value
    text = str(ModelCard(f"---\n{metadata.to_yaml()}\n---\n\n{body}\n\n"))
    if "run" in record:
        draw_curve(record["run"]["history"], folder / CURVE)
    (folder / CARD).write_text(f"{text}{checksum_line(text)}\n", "utf-8", newline="\n")


def loaded_name(card: str) -> str | None:
    """The model name in the card's snippet, or `None` if the snippet was removed."""
    found = re.search(r'^translate = pipeline\("translation", model="(.*?)",', card, re.MULTILINE)
    return found and found[1]


def _metadata(
    title: str, about: CardMetadata, record: RunRecord, directions: Directions
) -> ModelCardData:
    # The Hub would show agreement with a teacher as if it were a score on people's translations.
    first = {} if record.get("validated_on_teacher") else record.get("scores", {})
    results = [
        EvalResult(
            task_type="translation",
            task_name=one_line(about.task or "Translation"),
            dataset_type="custom",
            dataset_name=one_line(", ".join(record["validation_files"] or record["files"])),
            dataset_config=scores.get("target_language")
            and "{source_language}-{target_language}".format_map(scores),
            dataset_split="validation",
            metric_type=metric,
            metric_name=label,
            metric_value=round(scores[metric], 2),
            metric_args={"signature": scores[f"{metric}_signature"]},
        )
        for scores in first.get("directions", [first])
        for metric, label in _METRICS.items()
        if metric in scores
    ]
    languages = [each[side] for each in directions for side in ("source", "target")]
    fields: dict[str, Any] = about.hub_fields(filter(is_tag, languages))
    return ModelCardData(
        library_name="transformers",
        pipeline_tag="translation",
        tags=["seqloom"],
        base_model=record.get("base_model"),
        metrics=list(dict.fromkeys(result.metric_type for result in results)) or None,
        model_name=title if results else None,
        eval_results=results or None,
        **fields,
    )


def _summary(about: CardMetadata, directions: Directions) -> str:
    sides = (("from", about.source_language), ("into", about.target_language))
    direction = "".join(f" {word} {language_name(tag)}" for word, tag in sides if tag)
    if directions[1:]:
        direction = f" in {len(directions)} directions"
    task = plain(about.task.rstrip(". ")) if about.task else ""
    purpose = task or ("translation" if direction else "turning one text into another")
    return f"An encoder-decoder Transformer for {purpose}{direction}, made with seqloom."


def _usage(folder: Path, name: str, revision: str | None, record: RunRecord) -> str:
    def literal(text: str) -> str:
        return json.dumps(one_line(text), ensure_ascii=False)

    examples = record.get("examples", [])
    pinned = "" if revision in (None, "main") else f" revision={literal(str(revision))},"
    extra = ", `sentencepiece`" if needs_sentencepiece(folder) else ""
    return f"""## Use

It needs `torch`{extra} and `transformers` 5.17 or later. Its code comes with its weights.

```python
from transformers import pipeline

translate = pipeline("translation", model={literal(name)},{pinned} trust_remote_code=True)
print(translate({literal(examples[0]["source"] if examples else "Hello!")}))
```

`AutoModel.from_pretrained` and `AutoTokenizer.from_pretrained` load it too, for `generate()` and \
for fine-tuning."""


def _directions(directions: Directions) -> str:
    def row(each: dict[str, Any]) -> list[str]:
        call = 'src_lang="{source}", tgt_lang="{target}"'.format_map(each)
        tokens = "the ids {source_token} and {target_token} as the language codes"
        stock = (
            f"the prefix {code(each['prefix'])}" if "prefix" in each else tokens.format_map(each)
        )
        return [_direction(each["source"], each["target"]), code(call), stock]

    table = _table(["direction", "for the pipeline", "for `generate()`"], map(row, directions))
    return f"## Directions\n\nThe first is the pipeline's default.\n\n{table}"


def _scores(record: RunRecord) -> str:
    scores, files = record["scores"], record["validation_files"]
    origin = f"of {_names(files)}" if files else "held out from the training data"
    origin = "that it was trained on" if record.get("validated_on_training") else origin
    origin += ", with the training pairs as a memory" * record.get("validated_with_memory", False)
    if record.get("validated_on_teacher"):
        origin += ", with the teacher's translations as references"
    search = "greedy search" if record["beams"] == 1 else f"{record['beams']} beams"
    each_direction = scores.get("directions", [scores])
    pairs = _count(sum(each["pairs"] for each in each_direction), "pair")
    lines = [
        "## Scores",
        "",
        f"By sacreBLEU, after {search}, on {pairs} {origin}. "
        "Expect less on text that is unlike the training data.",
        "",
    ]
    for each in each_direction:
        if "directions" in scores:
            name = _direction(each["source_language"], each["target_language"])
            lines.append(f"- {name}, {_count(each['pairs'], 'pair')}")
        indent = "  " * ("directions" in scores)
        lines += [
            f"{indent}- {label} **{each[metric]:.2f}** {code(each[f'{metric}_signature'])}"
            for metric, label in _METRICS.items()
        ]
    if before := record.get("scores_before"):
        label = "Before fine-tuning" + ", in the first direction" * ("directions" in scores)
        lines += ["", f"{label}: BLEU {before['bleu']:.2f}, chrF {before['chrf']:.2f}."]
    if examples := record["examples"]:
        lines += ["", "### Examples", ""]
    for example in examples:
        lines += [
            f"- Source: {code(example['source'])}",
            f"  - Model: {code(example['translation'])}",
            f"  - Reference: {code(example['reference'])}",
        ]
    return "\n".join(lines)


def _model(folder: Path, config: dict[str, Any], about: CardMetadata, record: RunRecord) -> str:
    converted, teacher = record.get("converted_from"), record.get("distilled_from")
    base = converted or teacher or record.get("base_model") or record.get("fine_tuned_from")
    relation = "Converted from" if converted else "Distilled from" if teacher else "Fine-tuned from"
    facts = {
        "Size": f"{parameter_count(folder):,} parameters",
        "Shape": "{encoder_layers} encoder and {decoder_layers} decoder layers, width {d_model}, "
        "{num_attention_heads} heads, feed-forward {ffn_dim}, {norm_placement}-norm".format_map(
            config
        ),
        "Vocabulary": f"{config['vocab_size']:,} tokens",
        "Longest text": f"{config['max_position_embeddings']:,} tokens",
        "Paragraphs": _PARAGRAPHS.get(config.get("split_sentences")),
        "Source prefix": config.get("source_prefix") and code(config["source_prefix"]),
        relation: base and code(base),
        "Licence": about.license and plain(about.license),
    }
    return f"## Model\n\n{_bullets(facts)}"


def _training(record: RunRecord) -> str:
    recipe, run = record["recipe"], record["run"]
    kept = record.get("kept_step", run["steps"])
    rising = "rising to " if recipe.get("rising_dropout") else ""
    optimizer = "AdamW" if recipe.get("optimizer") == "adamw" else "Muon and AdamW"
    rank, little = recipe.get("lora_rank"), recipe.get("little_data", {})
    words, text = record.get("word_list"), record.get("monolingual")
    auxiliary = (
        f"{_direction(each['source_language'], each['target_language'])} ({each['pairs']:,})"
        for each in record.get("auxiliary", ())
    )
    facts = {
        "Data": f"{_count(record['pairs'], 'pair')} from {_names(record['files'])}"
        + ", with the teacher's translations" * ("distilled_from" in record),
        "Auxiliary pairs": ", ".join(auxiliary),
        "Word list": words and f"{_count(words['entries'], 'pair')} from {_names(words['files'])}",
        "Back-translated": text and f"{_count(text['lines'], 'line')} of {_names(text['files'])}",
        "Length": f"{_count(run['steps'], 'step')}, {run['epochs']:.1f} epochs, "
        f"{run['seconds'] / 60:.1f} minutes",
        "Weights": f"of step {kept:,}, where validation was best" if kept < run["steps"] else None,
        "Hardware": f"{recipe['processes']} × {recipe['device']}, in {recipe['precision']}",
        "Batches": f"up to {recipe['batch_tokens']:,} tokens a side in each process",
        "Adapters": f"LoRA of rank {rank}, merged into the weights" if rank else None,
        "Optimiser": f"{optimizer}, peak rate {recipe['learning_rate']}, "
        f"weight decay {recipe['weight_decay']}",
        "Regularisation": f"dropout {rising}{record['dropout']}, "
        f"label smoothing {recipe['label_smoothing']}",
        "Augmentation": ", ".join(name for key, name in _AUGMENTATIONS.items() if little.get(key)),
        "Seed": str(recipe["seed"]),
    }
    return f"## Training\n\n{_bullets(facts)}\n\n![Training and validation loss by step]({CURVE})"


def parameter_count(folder: Path) -> int:
    count = 0
    for file in weight_files(folder):
        with safe_open(file, "pt") as weights:
            names = weights.keys()
            count += sum(math.prod(weights.get_slice(name).get_shape()) for name in names)
    return count


def _direction(source: str, target: str) -> str:
    return plain(f"{language_name(source)} to {language_name(target)}")


def _table(titles: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (titles, ["---"] * len(titles), *rows))


def _bullets(facts: Mapping[str, str | None]) -> str:
    return "\n".join(f"- {label}: {fact}" for label, fact in facts.items() if fact)


def _names(files: list[str]) -> str:
    return " and ".join(map(code, files))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
