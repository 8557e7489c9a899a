"""BLEU against minutes on Multi30k, for `seqloom train` and for stock Marian of the same shape.

    python benchmarks/against_stock.py DATA [--minutes 2 10] [--seeds 3] [--plot FILE.png]

Each point is a whole run, with a schedule that fits its minutes. seqloom's longest run is
repeated with each seed.
"""

import argparse
import multiprocessing
import statistics
import tempfile
from pathlib import Path

from matplotlib.figure import Figure
from quality import train_and_test
from sacrebleu import corpus_bleu
from support import stock
from support.corpora import multi30k, multi30k_files
from torch.optim.lr_scheduler import LambdaLR
from transformers import AutoTokenizer, set_seed

from seqloom import SeqloomConfig
from seqloom.training.schedule import Budget

Curve = dict[float, list[float]]  # from minutes to each seed's test BLEU


def run_stock(data: Path, like: Path, minutes: float) -> tuple[float, float, float]:
    """Epochs, validation BLEU and test BLEU, with the tokenizer and the shape of `like`."""
    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(like)
    model = stock.marian(SeqloomConfig.from_pretrained(like))
    pairs = stock.examples(tokenizer, *multi30k_files(data, "train"))
    with tempfile.TemporaryDirectory() as folder:
        trainer = stock.trainer(model, tokenizer, pairs, folder, per_device_train_batch_size=64)
        budget = _StockBudget(None, 60 * minutes, save_interval=float("inf"))
        trainer.add_callback(budget)
        trainer.lr_scheduler = LambdaLR(trainer.create_optimizer(), budget.rate_factor)
        trainer.train()

    def bleu(part: str) -> float:
        sources, targets = (f.read_text("utf-8").splitlines() for f in multi30k_files(data, part))
        ids = tokenizer(sources)["input_ids"]
        texts = stock.generate_texts(model.eval(), tokenizer, ids, max_length=100, use_cache=True)
        return corpus_bleu(texts, [targets], tokenize="none", force=True).score

    return trainer.state.epoch, bleu("val"), bleu("test2016")


class _StockBudget(Budget):
    """seqloom's time budget, with a longer warm-up and no time spent on validating."""

    def rate_factor(self, steps_done: int) -> float:
        return min(self.progress / stock.WARM_UP, (1 - self.progress) / (1 - stock.WARM_UP))

    def _validation_is_due(self, step: int, progress_before: float) -> bool:
        return False


def draw(ours: Curve, theirs: Curve, file: Path) -> None:
    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    sides = (("seqloom train", ours, "#c2410c"), ("Marian with Seq2SeqTrainer", theirs, "#5b7299"))
    for (label, curve, color), lift in zip(sides, (6, -14), strict=True):
        means = [statistics.mean(scores) for scores in curve.values()]
        axes.plot(list(curve), means, "o-", label=label, color=color)
        for point in zip(curve, means, strict=True):
            place = {"xytext": (0, lift), "textcoords": "offset points", "ha": "center"}
            axes.annotate(f"{point[1]:.1f}", point, color=color, **place)
    axes.set(xlabel="minutes of training", ylabel="BLEU on Multi30k test2016", xticks=list(ours))
    axes.margins(y=0.12)
    axes.set_ylim(bottom=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(file, dpi=120, metadata={"Software": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, nargs="+", default=[2, 10])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--plot", type=Path, default=Path("bleu_by_minutes.png"))
    options = parser.parse_args()

    def row(name: str, minutes: float, *figures: float, memory: str = "") -> None:
        cells = " | ".join(f"{figure:.1f}" for figure in figures)
        print(f"| {name} | {minutes:g} | {cells} | {memory} |", flush=True)

    print("| set-up | minutes | epochs | validation BLEU | test BLEU | peak memory |")
    print("|---|---|---|---|---|---|")
    ours: Curve = {}
    theirs: Curve = {}
    with tempfile.TemporaryDirectory() as scratch:
        corpus = multi30k(options.data, Path(scratch))
        for minutes in sorted(options.minutes):
            for seed in range(options.seeds if minutes == max(options.minutes) else 1):
                model = Path(scratch, f"{minutes}-{seed}")
                found = train_and_test(corpus, model, f"--minutes={minutes}", f"--seed={seed}")
                ours.setdefault(minutes, []).append(found.test["bleu"])
                figures = found.record["run"]["epochs"], found.record["scores"]["bleu"]
                memory = f"{found.gigabytes:.2f} GB"
                row(f"seqloom, seed {seed}", minutes, *figures, found.test["bleu"], memory=memory)
            # In a process of its own, because a later child would inherit its peak memory.
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                *figures, test = pool.apply(run_stock, (options.data, model, minutes))
            theirs[minutes] = [test]
            row("stock", minutes, *figures, test)
    draw(ours, theirs, options.plot)


if __name__ == "__main__":
    main()
