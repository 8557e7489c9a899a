import json
import logging

import pytest
from datasets import Dataset
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from torch.testing import assert_close
from transformers import AutoModel, AutoTokenizer

import seqloom
from seqloom.corpus.split import hold_out
from tests.support.helpers import word_pairs, write_pairs


def record(result):
    return json.loads((result.output / "training_record.json").read_text())


def test_a_small_task_is_learnt(trained, unseen):
    model = AutoModel.from_pretrained(trained.output, trust_remote_code=True)
    tokenizer = AutoTokenizer.from_pretrained(trained.output, trust_remote_code=True)
    sources, targets = zip(*unseen, strict=True)
    output = model.generate(**tokenizer(list(sources), padding=True, return_tensors="pt"))
    texts = tokenizer.batch_decode(output, skip_special_tokens=True)
    assert sum(text == target for text, target in zip(texts, targets, strict=True)) >= 57  # of 60
    assert trained.scores["chrf"] > 95
    assert trained.parameters == model.num_parameters()


def test_the_folder_holds_no_pickle_no_path_and_its_files_have_one_mode(trained):
    files = list(trained.output.iterdir())
    assert {file.suffix for file in files} == {".json", ".md", ".png", ".py", ".safetensors"}
    assert not any(bytes(trained.output.parent) in file.read_bytes() for file in files)
    assert len({file.stat().st_mode for file in files}) == 1
    assert (record(trained)["pairs"], trained.scores["pairs"]) == (1900, 100)


def test_one_file_and_two_give_the_same_weights_for_one_seed(file, tmp_path):
    two = [tmp_path / "sources", tmp_path / "targets"]
    for path, texts in zip(two, zip(*word_pairs(40), strict=True), strict=True):
        path.write_text("\n".join(texts), "utf-8")

    def weights(name, *files, seed):
        result = seqloom.train(*files, output=tmp_path / name, steps=2, seed=seed)
        return load_file(result.output / "model.safetensors")["encoder.embed_tokens.weight"]

    first = weights("one", file, seed=5)
    assert_close(weights("two", *two, seed=5), first, atol=0, rtol=0)
    assert not weights("other", file, seed=6)[:100].equal(first[:100])


def test_epochs_count_passes_and_given_validation_takes_no_pairs(file, tmp_path):
    valid = write_pairs(tmp_path / "valid.tsv", word_pairs(3, seed=9))
    result = seqloom.train(file, output=tmp_path / "m", valid=valid, epochs=2, batch_tokens=200)
    assert (record(result)["run"]["epochs"], record(result)["pairs"]) == (2, 40)
    assert result.scores["pairs"] == 3


def test_fine_tuning_starts_from_the_model_and_leaves_it_alone(trained, unseen, tmp_path, caplog):
    before = {file.name: file.read_bytes() for file in trained.output.iterdir()}
    file = write_pairs(tmp_path / "more.tsv", unseen)
    with caplog.at_level(logging.INFO, "seqloom"):
        result = seqloom.train(file, output=tmp_path / "m", from_=trained.output, steps=3)
    assert result.scores["chrf"] > 80
    assert f"{trained.parameters:,} parameters" in caplog.text
    assert (result.output / "model.safetensors").read_bytes() != before["model.safetensors"]
    assert {file.name: file.read_bytes() for file in trained.output.iterdir()} == before


def test_the_users_own_tokenizer_is_used_and_saved(file, tmp_path):
    own = Tokenizer(models.WordLevel(unk_token="?"))
    own.pre_tokenizer = pre_tokenizers.Whitespace()
    own.train([str(file)], trainers.WordLevelTrainer(special_tokens=["?"], show_progress=False))
    own.save(str(tmp_path / "own.json"))
    result = seqloom.train(file, output=tmp_path / "m", tokenizer=tmp_path / "own.json", steps=2)
    saved = AutoTokenizer.from_pretrained(result.output)
    assert saved("red dog").input_ids == [*own.encode("red dog").ids, saved.eos_token_id]
    assert AutoModel.from_pretrained(result.output).config.eos_token_id == saved.eos_token_id


def test_the_losses_reach_tensorboard(file, tmp_path):
    (tmp_path / "m" / "logs").mkdir(parents=True)  # as a run killed before its first save leaves it
    result = seqloom.train(file, output=tmp_path / "m", steps=2, report_to="tensorboard")
    (events,) = (result.output / "logs").rglob("events.*")
    logged = EventAccumulator(str(events)).Reload().Scalars("eval/loss")
    recorded = [entry["eval_loss"] for entry in record(result)["run"]["history"][1::2]]
    assert [event.value for event in logged] == pytest.approx(recorded)
    assert len(recorded) == 2


@pytest.mark.parametrize(("dropout", "rates"), [(None, [0, 0.04, 0.06, 0.06]), (0.4, [0.4] * 4)])
def test_dropout_rises_unless_it_is_given(file, tmp_path, monkeypatch, dropout, rates):
    seen = {}

    def forward(self, x):
        if self.training:
            seen.setdefault(self, []).append(self.p)
        return x

    monkeypatch.setattr("seqloom.modeling.transformer.dropout.Dropout.forward", forward)
    job = {"epochs": 4, "batch_tokens": 2000, "dropout": dropout}
    result = seqloom.train(file, output=tmp_path / "m", **job)
    assert list(seen.values()) == [rates] * (2 + 4 * 2 + 2 * 3)
    said = "dropout 0.4," if dropout else "dropout rising to 0.06,"
    assert said in (result.output / "README.md").read_text("utf-8")


def test_nothing_is_overwritten(trained, file, tmp_path):
    for taken, message in ((trained.output, "a model"), (tmp_path, "files"), (file, "is a file")):
        with pytest.raises(seqloom.InputError, match=message):
            seqloom.train(file, output=taken, steps=1)


def test_a_diverged_run_saves_nothing(file, tmp_path, monkeypatch):
    monkeypatch.setattr("seqloom.training.recipe.LEARNING_RATE", 1e30)
    with pytest.raises(seqloom.InputError, match="lower `learning_rate`"):
        seqloom.train(file, output=tmp_path / "m", steps=10)
    assert not (tmp_path / "m").exists()


def test_datasets_stand_in_for_files(tmp_path):
    def dataset(count, seed):
        return Dataset.from_list([{"en": s, "de": t} for s, t in word_pairs(count, seed)])

    pairs, valid = dataset(40, 0), dataset(3, 9)
    result = seqloom.train(pairs, valid=valid, output=tmp_path / "m", steps=1)
    assert (record(result)["pairs"], record(result)["files"]) == (40, ["a dataset"])
    assert seqloom.check(pairs, valid=valid).validation.pairs == result.scores["pairs"] == 3
    assert seqloom.evaluate(result.output, valid, engine="torch")["chrf"] == result.scores["chrf"]


def test_other_pairs_are_held_out_if_the_first_are_too_long(file, tmp_path, caplog):
    pairs = word_pairs(10)
    (line,) = hold_out(seqloom.read_pairs(write_pairs(file, pairs)), seed=0)[1]["line"]
    pairs[line - 1] = (pairs[line - 1][0], "1" * 2000)
    result = seqloom.train(write_pairs(file, pairs), output=tmp_path / "m", steps=1)
    assert (record(result)["pairs"], result.scores["pairs"]) == (8, 1)
    assert f"over the model's limit of 1024 tokens (line {line})" in caplog.text
