"""The scores of `train` and `evaluate` as lines to read."""

from collections.abc import Iterator
from typing import Any

_METRICS = {"bleu": "BLEU", "chrf": "chrF", "exact_match": "exact match"}
_SYSTEMS = {
    "with_memory": "with the memory",
    "without_memory": "without it",
    "bare_match": "the bare match",
}
_BASELINES = {
    "copying": "copying the source",
    "bare_match": "the bare match",
    "without_memory": "without the memory",
}
_SIGNIFICANT = 0.05


def validation_report(scores: dict[str, Any], before: dict[str, Any] | None) -> Iterator[str]:
    for number, each in enumerate(scores.get("directions", [scores])):
        direction = f", {_direction(each)}" if "directions" in scores else ""
        for label, found in (
            ("Before fine-tuning", None if number else before),
            ("Validation", each),
            ("Copying the source", each.get("copying")),
        ):
            if found:
                yield f"{label}{direction}: BLEU {found['bleu']:.1f}, chrF {found['chrf']:.1f}"


def score_report(scores: dict[str, Any]) -> Iterator[str]:
    for number, each in enumerate(scores.get("directions", [scores])):
        if "directions" in scores:
            yield from [""] * bool(number) + [_direction(each)]
        yield from _scores(each)


def _direction(scores: dict[str, Any]) -> str:
    return "{source_language} to {target_language}".format_map(scores)


def _scores(scores: dict[str, Any]) -> Iterator[str]:
    yield f"BLEU {scores['bleu']:6.2f}  {scores['bleu_signature']}"
    yield f"chrF {scores['chrf']:6.2f}  {scores['chrf_signature']}"
    yield f"Exact match {scores['exact_match']:.2f}% of {scores['pairs']:,}"
    yield ""
    yield _row("", list(_METRICS.values()))
    yield _row("95% interval", _intervals(scores))
    for key, label in _BASELINES.items():
        if key in scores:
            yield _row(label, [f"{scores[key][name]:.2f}" for name in _METRICS])
    if "bands" in scores:
        yield from _bands(scores["bands"])
    if "against" in scores:
        yield from _comparison(scores, scores["against"])
    if "robustness" in scores:
        yield from _robustness(scores["robustness"])
    for each in scores.get("worst", ()):
        yield ""
        yield f"Line {each['line']}, chrF {each['chrf']:.1f}"
        yield f"  source     {each['source']}"
        yield from (f"  reference  {reference}" for reference in each["references"])
        yield f"  model      {each['translation']}"


def _bands(bands: list[dict[str, Any]]) -> Iterator[str]:
    yield ""
    yield _row("BLEU by similarity", [*_SYSTEMS.values(), "pairs"])
    for band in bands:
        cells = [f"{band[system]:.2f}" if band["pairs"] else "-" for system in _SYSTEMS]
        yield _row(band["similarity"], [*cells, f"{band['pairs']:,}"])


def _comparison(ours: dict[str, Any], other: dict[str, Any]) -> Iterator[str]:
    leads = [ours[name] - other[name] for name in _METRICS]
    p_values = [other[f"{name}_p_value"] for name in _METRICS]
    verdicts = [
        "not told apart" if p >= _SIGNIFICANT else "better" if lead > 0 else "worse"
        for lead, p in zip(leads, p_values, strict=True)
    ]
    yield ""
    yield f"Against {other['model']}"
    yield _row("its score", [f"{other[name]:.2f}" for name in _METRICS])
    yield _row("its 95% interval", _intervals(other))
    yield _row("first model's lead", [f"{lead:+.2f}" for lead in leads])
    yield _row("p-value", [f"{p:.3f}" for p in p_values])
    yield _row("first model is", verdicts)


def _robustness(rows: list[dict[str, Any]]) -> Iterator[str]:
    def line(name: str, texts: object, bleu: str, goal: str, *shares: str) -> str:
        return f"{name:<19}{texts:>6}{bleu:>6}  {goal:<18}" + "".join(f"{s:>9}" for s in shares)

    yield ""
    yield line("input", "texts", "BLEU", "goal", "met", "silent", "flagged")
    for row in rows:
        shares = (f"{row[key]:.1f}%" if key in row else "" for key in ("met", "silent", "flagged"))
        bleu = f"{row['bleu']:.1f}" if "bleu" in row else ""
        yield line(row["input"], row["texts"], bleu, row.get("goal", ""), *shares)
    yield "BLEU ignores case. Silent: the goal was missed, and no warning said so."


def _intervals(scores: dict[str, Any]) -> list[str]:
    return ["{:.2f} to {:.2f}".format(*scores[f"{name}_interval"]) for name in _METRICS]


def _row(label: str, cells: list[str]) -> str:
    return f"{label:<18}" + "".join(f"{cell:>18}" for cell in cells)
