"""Two real processes on the CPU. Starting them takes seconds, so most tests share one start."""

import json
import textwrap

import pytest
import torch
from datasets import Dataset
from safetensors.torch import load_file
from torch.testing import assert_close
from transformers import AutoModel, Seq2SeqTrainingArguments

import seqloom
from tests.support.helpers import (
    PAD,
    ROOT,
    random_rows,
    run_two_processes,
    run_without_seqloom,
    small_model_folder,
    word_pairs,
    write_pairs,
)

EXAMPLES = {"input_ids": random_rows(0, 101), "labels": random_rows(1, 101)}


@pytest.fixture(scope="module")
def folder(tokenizer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("processes")
    # The gradient of a key's bias is only rounding noise, which AdamW would scale to a full step.
    small_model_folder(folder / "base", tokenizer, linear_bias=False)
    write_pairs(folder / "pairs.tsv", word_pairs(40))
    Dataset.from_dict(EXAMPLES).save_to_disk(folder / "examples")
    return folder


@pytest.fixture(scope="module")
def found(folder):
    run_two_processes(ROOT / "tests" / "support" / "two_processes.py", cwd=folder)
    results = [json.loads((folder / f"found-{rank}.json").read_text()) for rank in (0, 1)]
    assert results[0] == results[1]
    assert results[0]["world"] == 2
    return results[0]


def weights(folder):
    return load_file(folder / "model.safetensors")


def test_their_update_is_that_of_one_process_on_both_batches(folder, found, tokenizer, tmp_path):
    settings = {"max_steps": 3, "optim": "sgd", "learning_rate": 0.1, "max_grad_norm": 0}
    trainer = seqloom.SeqloomTrainer(
        AutoModel.from_pretrained(folder / "base"),
        Seq2SeqTrainingArguments(tmp_path, use_cpu=True, gradient_accumulation_steps=2, **settings),
        train_dataset=Dataset.from_dict(EXAMPLES),
        processing_class=tokenizer,
        batch_tokens=30,
    )
    trainer.train()
    trainer.save_model()
    assert_close(weights(folder / "sgd"), weights(tmp_path))


def test_101_pairs_give_101_predictions_in_order(folder, found):
    model = AutoModel.from_pretrained(folder / "sgd")
    alone = [model.generate(torch.tensor([row]), max_length=6)[0] for row in EXAMPLES["input_ids"]]
    assert [
        [token for token in row if token not in (PAD, -100)] for row in found["predictions"]
    ] == [[token for token in row.tolist() if token != PAD] for row in alone]
    assert len({tuple(row) for row in found["predictions"]}) > 3


@pytest.mark.parametrize("strategy", ["ddp", "fsdp"])
def test_a_signal_to_one_stops_both_and_they_resume_exactly(folder, found, strategy):
    assert found[f"{strategy} is sharded"] == (strategy == "fsdp")
    assert_close(
        weights(folder / f"{strategy}-resumed"), weights(folder / strategy), atol=0, rtol=0
    )


def test_they_agree_on_the_time_when_their_clocks_do_not(folder, found):
    record = json.loads((folder / "timed" / "training_record.json").read_bytes())
    assert record["run"]["steps"] == len(found["rates"])


def test_sharding_changes_no_update_and_the_model_loads_without_seqloom(folder, found, tmp_path):
    assert_close(weights(folder / "fsdp"), weights(folder / "ddp"), atol=1e-5, rtol=0)
    script = f"""
        from transformers import AutoModel
        print(type(AutoModel.from_pretrained("{folder}/fsdp", trust_remote_code=True)).__name__)
    """
    assert run_without_seqloom(script, tmp_path) == "SeqloomForConditionalGeneration\n"


def test_resuming_needs_the_same_number_of_processes(folder, found, monkeypatch):
    monkeypatch.chdir(folder)
    job = {"from_": "base", "batch_tokens": 120, "steps": 8, "dropout": 0.2}
    with pytest.raises(seqloom.InputError, match=r"had 2 processes, not 1\."):
        seqloom.train("pairs.tsv", output="ddp", resume=True, **job)


def test_a_tensor_that_gloo_still_holds_at_exit_aborts_nothing(tmp_path):
    script = """
        import atexit, os, torch
        from torch import distributed
        from seqloom.training.distributed import join_processes

        atexit.register(lambda: os.write(1, f"open: {distributed.is_initialized()}".encode()))
        join_processes()
        group = distributed.group.WORLD  # as a sharded model holds it
        distributed.barrier()
        distributed.all_reduce(torch.ones(2_000_000), async_op=True)
    """
    (tmp_path / "leave.py").write_text(textwrap.dedent(script))
    assert run_two_processes("leave.py", cwd=tmp_path).count("open: True") == 2


def test_the_command_runs_under_torchrun_and_prints_its_result_once(folder, tmp_path):
    command = ("-m", "seqloom", "train", folder / "pairs.tsv", "--epochs", 1, "--output", "m")
    assert run_two_processes(*command, cwd=tmp_path).count("Validation: BLEU") == 1
    record = json.loads((tmp_path / "m" / "training_record.json").read_bytes())
    assert (record["recipe"]["processes"], record["run"]["epochs"]) == (2, 1)
