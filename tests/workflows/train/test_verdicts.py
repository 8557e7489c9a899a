"""`train` says when its model is worse than copying, or surely worse than its base."""

import json
import logging
import signal

import pytest
from sacrebleu import corpus_chrf

import seqloom
from seqloom.workflows.samples import Sample, score_samples
from seqloom.workflows.train.verdicts import report_below_base, with_counts
from tests.support.helpers import word_pairs, write_pairs


def test_a_model_below_copying_is_named_with_both_scores(job, tmp_path, cli):
    pairs = [(source, f"{source} ja") for source, _ in word_pairs(20)]
    file = write_pairs(tmp_path / "pairs.tsv", pairs)
    flags = ("--from", job["from_"], "--valid", file, "--steps", 1, "--output", tmp_path / "m")
    _, out, err = cli("train", file, *flags)
    sources, targets = zip(*pairs, strict=True)
    copying = f"{corpus_chrf(sources, [targets]).score:.1f}"
    assert "The model scores below copying the source" in err
    assert f"against {copying}. Train longer" in err
    assert next(line for line in out.splitlines() if "Copying" in line).endswith(copying)


def test_a_resumed_run_still_judges_by_the_paired_test(
    trained, unseen, tmp_path, after_step, caplog
):
    valid = write_pairs(tmp_path / "valid.tsv", unseen[:25])
    job = {"from_": trained.output, "valid": valid, "steps": 3, "learning_rate": 1e-9}
    seqloom.train(valid, output=tmp_path / "same", **job)
    assert "below copying" not in caplog.text
    assert "lowered chrF" not in caplog.text

    file = write_pairs(tmp_path / "wrong.tsv", [(source, "eins") for source, _ in unseen])
    job |= {"output": tmp_path / "m", "learning_rate": 0.05, "resume": True}
    after_step(1, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        seqloom.train(file, **job)
    result = seqloom.train(file, **job)
    assert "Fine-tuning lowered chrF" in caplog.text
    record = json.loads((result.output / "training_record.json").read_bytes())
    assert record["scores_before"].keys() == result.scores.keys() - {"copying"}


@pytest.mark.parametrize("has_counts", [True, False])
@pytest.mark.parametrize(
    ("pairs", "spoilt", "is_sure"), [(1, 1, False), (19, 19, False), (40, 1, False), (40, 20, True)]
)
def test_a_fall_is_blamed_on_fine_tuning_only_beyond_chance(
    pairs, spoilt, is_sure, has_counts, caplog
):
    before = [Sample(source, target, target) for source, target in word_pairs(pairs)]
    after = [Sample(s.source, s.reference, "x") for s in before[:spoilt]] + before[spoilt:]
    scores = score_samples(before)
    with caplog.at_level(logging.INFO, "seqloom"):
        report_below_base(after, with_counts(scores, before) if has_counts else scores)
    assert ("lowered chrF" in caplog.text, "may be chance" in caplog.text) == (is_sure, not is_sure)
