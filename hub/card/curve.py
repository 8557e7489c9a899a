"""Draws the learning curve for the card."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

CURVE = "learning_curve.png"
_SERIES = (
    ("loss", {"label": "training", "color": "#8fa3bf"}),
    ("eval_loss", {"label": "validation", "color": "#c2410c", "marker": "o", "markersize": 4}),
)


def draw_curve(history: list[dict[str, float]], file: Path) -> None:
    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.subplots()
    for key, style in _SERIES:
        points = [entry for entry in history if key in entry]
        axes.plot([point["step"] for point in points], [point[key] for point in points], **style)
    axes.set(xlabel="step", ylabel="loss per token")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    axes.legend(frameon=False)
    figure.savefig(file, dpi=120, metadata={"Software": None})
