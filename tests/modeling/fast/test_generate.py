"""The fast loop against transformers' own, on the same model."""

import random
from contextlib import contextmanager

import pytest
import torch
from torch.testing import assert_close
from transformers import GenerationMixin, LogitsProcessorList, StoppingCriteriaList

from seqloom import SeqloomForConditionalGeneration
from seqloom.modeling.fast import top_k
from seqloom.modeling.fast.decoder_state import DecoderState
from seqloom.modeling.fast.generate import FinalScoresOnly
from seqloom.modeling.fast.model import FastModel
from seqloom.modeling.transformer.outputs import CACHE_FIELD
from tests.support.helpers import END, FORMS, pad, random_model, random_rows


@contextmanager
def steps_of_the_fast_loop():
    """Gives a list with the number of rows in each step."""
    rows, step = [], DecoderState.step

    def counted(self, tokens):
        rows.append(tokens.numel())
        return step(self, tokens)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DecoderState, "step", counted)
        yield rows


def favour_by_row(ids, scores):
    """Gives other results as soon as a row changes its place."""
    return scores + torch.arange(scores.numel()).view_as(scores).sin()


def random_case(seed):
    rng = random.Random(seed)
    form = FORMS[rng.choice(list(FORMS))] | {"tie_word_embeddings": False, "init_std": None}
    model = random_model(seed, **form, max_position_embeddings=64).double()
    count, beams = rng.randint(1, 5), rng.choice([1, 1, 2, 3, 5])
    ids, mask = pad(random_rows(seed, count), rng.choice(["left", "right"]))
    settings = {"input_ids": ids, "attention_mask": mask, "num_beams": beams}
    settings["max_length"] = rng.choice([6, 12, 45])
    settings["eos_token_id"] = rng.sample(range(2, 40), rng.choice([1, 1, 2, 5]))
    if beams > 1:
        settings["num_return_sequences"] = rng.randint(1, beams)
        settings["length_penalty"] = rng.choice([-0.5, 0.0, 0.6, 1.0, 2.0])
        settings["early_stopping"] = rng.choice([True, False, "never"])
    elif rng.random() < 0.3:
        settings |= {"do_sample": True, "top_p": 0.9, "num_return_sequences": rng.randint(1, 3)}
    prefix = [[0, rng.randrange(3, 40), rng.randrange(3, 40)] for _ in range(count)]
    for name, value in {
        "decoder_input_ids": torch.tensor(prefix),
        "pad_token_id": 0,
        "min_length": 5,
        "forced_bos_token_id": 7,
        "forced_eos_token_id": settings["eos_token_id"][0],
        "no_repeat_ngram_size": 2,
        "repetition_penalty": 1.3,
        "bad_words_ids": [[9], [10, 11]],
        "renormalize_logits": True,
    }.items():
        if rng.random() < 0.25:
            settings[name] = value
    for name, value in {
        "encoder_repetition_penalty": 1.5,
        "logits_processor": LogitsProcessorList([favour_by_row]),
        "prefix_allowed_tokens_fn": lambda row, ids: [*range(row + 2, 40, 3), 7],
    }.items():
        if rng.random() < 0.08 and (beams == 1 or name != "encoder_repetition_penalty"):
            settings[name] = value
    return model, settings


def both(model, **settings):
    torch.manual_seed(0)
    with steps_of_the_fast_loop() as rows:
        stock = GenerationMixin.generate(model, **settings)
        assert not rows
        torch.manual_seed(0)
        return model.generate(**settings), stock, rows


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that a vocabulary of 40 takes both stages of the top-k."""
    monkeypatch.setattr(top_k, "_BLOCK", 3)
    monkeypatch.setattr(top_k, "_is_worthwhile", lambda scores, k: scores.size(1) > 3 * k)


@pytest.mark.parametrize("seed", range(60))
def test_tokens_and_final_scores_are_those_of_the_stock_loop(seed):
    model, settings = random_case(seed)
    processors = LogitsProcessorList([*settings.pop("logits_processor", []), FinalScoresOnly()])
    asked = {"return_dict_in_generate": True, "output_scores": True}
    ours, stock, _ = both(model, **settings, **asked, logits_processor=processors)
    assert_close(ours.sequences, stock.sequences)
    assert_close(ours.get("sequences_scores"), stock.get("sequences_scores"))


@pytest.mark.parametrize("seed", range(100, 120))
def test_a_returned_dict_is_that_of_the_stock_loop(seed):
    model, settings = random_case(seed)
    asked = {"return_dict_in_generate": True, "output_scores": True, "output_logits": True}
    ours, stock, rows = both(model, **settings, **asked)
    assert len(rows) == len(stock.scores) - 1
    assert type(ours) is type(stock)
    assert ours.keys() == stock.keys()
    for name in ours.keys() - {CACHE_FIELD}:
        assert_close(ours[name], stock[name])
    mask = settings["attention_mask"].repeat_interleave(
        len(stock.logits[0]) // len(settings["input_ids"]), 0
    )
    following = {
        "input_ids": torch.full_like(mask, 5),
        "decoder_input_ids": torch.full_like(mask[:, :1], 6),
    }
    assert_close(
        *(
            model(**following, attention_mask=mask, cache=o[CACHE_FIELD]).logits
            for o in (ours, stock)
        )
    )


@pytest.fixture
def batch():
    return dict(zip(("input_ids", "attention_mask"), pad(random_rows(0, 6)), strict=True))


@pytest.mark.parametrize("beams", [1, 3])
def test_finished_sentences_leave_the_batch(model, batch, beams):
    ours, stock, rows = both(model, **batch, num_beams=beams, eos_token_id=[END, *range(30, 36)])
    assert_close(ours, stock)
    assert rows == sorted(rows, reverse=True)
    assert rows[-1] < rows[0]
    ours[0, 0] = 5  # an inference tensor would refuse


def test_long_beams_keep_one_history_and_not_one_each(batch, monkeypatch):
    model, slots, step = random_model(1, max_position_embeddings=200), [], DecoderState.step

    def measured(self, tokens):
        slots.append(self.cache.layers[0].size(2))
        return step(self, tokens)

    monkeypatch.setattr(DecoderState, "step", measured)
    ours = model.double().generate(**batch, num_beams=4, suppress_tokens=[END])
    assert_close(ours, GenerationMixin.generate(model, **batch, num_beams=4, suppress_tokens=[END]))
    assert 200 < max(slots) < 4 * 200


def test_without_an_end_token_every_row_runs_to_the_cap(model, batch):
    model.generation_config.eos_token_id = model.generation_config.pad_token_id = None
    for beams in (1, 2):
        ours, stock, rows = both(model, **batch, num_beams=beams, max_length=5)
        assert_close(ours, stock)
        assert rows == [6 * beams] * 3


@pytest.mark.parametrize(
    "settings",
    [
        {"use_cache": False},
        {"max_time": 1000.0},
        {"stopping_criteria": StoppingCriteriaList([lambda ids, _: ids[:, -1] == 20])},
        {"num_beams": 2, "do_sample": True},
        {"num_beams": 33},
        {"output_hidden_states": True},
    ],
    ids=lambda settings: "-".join(settings),
)
def test_the_rest_goes_to_the_stock_loop(model, batch, settings):
    ours, stock, rows = both(model, **batch, **settings, max_length=6)
    assert_close(ours, stock)
    assert not rows


def test_synced_processes_take_the_stock_loop(model, batch, monkeypatch):
    monkeypatch.setattr(
        GenerationMixin, "_has_unfinished_sequences", lambda _, done, *a, **k: not done
    )
    ours, stock, rows = both(model, **batch, synced_gpus=True, max_length=6)
    assert_close(ours, stock)
    assert not rows


@pytest.mark.parametrize(("name", "beams"), [("_sample", 1), ("_beam_search", 2)])
def test_a_release_with_other_private_hooks_takes_its_own_loop(
    model, batch, monkeypatch, name, beams
):
    def changed(self, input_ids, new_argument=None, **model_kwargs):
        return "the release's own"

    monkeypatch.setattr(GenerationMixin, name, changed)
    assert model.generate(**batch, num_beams=beams) == "the release's own"


class Negated(torch.nn.Linear):
    def forward(self, x):
        return -super().forward(x)


class OtherEncoder(SeqloomForConditionalGeneration):
    def get_encoder(self, modality=None):
        return random_model(seed=2).encoder


class Subclass(SeqloomForConditionalGeneration):
    def forward(self, *args, attention_mask=None, **kwargs):
        output = super().forward(*args, attention_mask=attention_mask, **kwargs)
        output.logits = -output.logits
        return output


@pytest.mark.parametrize(
    "alter",
    [
        lambda model: model.decoder.layers[0].register_forward_hook(lambda *call: -call[2]),
        lambda model: setattr(model.lm_head, "__class__", Negated),
        lambda model: setattr(model.decoder.layers[1], "forward", lambda x, *_: -x),
        lambda model: setattr(model, "__class__", Subclass),
        lambda model: setattr(model, "__class__", OtherEncoder),
        lambda model: setattr(model.decoder.layers[0], "feed_forward", torch.nn.Identity().eval()),
        lambda model: model.decoder.layers.pop(2),
    ],
    ids=["hook", "module", "forward", "subclass", "encoder", "identity", "pruned"],
)
def test_what_a_user_added_to_the_model_is_not_skipped(model, batch, alter):
    before = model.generate(**batch, max_length=8)
    alter(model)
    ours, stock, _ = both(model, **batch, max_length=8)
    assert_close(ours, stock)
    assert ours.tolist() != before.tolist()


def test_a_hook_on_all_modules_sees_each_step(model, batch):
    seen = []
    with torch.nn.modules.module.register_module_forward_hook(lambda m, *_: seen.append(m)):
        model.generate(**batch, min_length=5, max_length=5)
    assert seen.count(model.lm_head) == 4


def test_an_output_past_the_length_limit_is_refused(model, batch):
    with pytest.raises(ValueError, match="target has 33 tokens"):
        model.generate(**batch, max_length=40, suppress_tokens=[END])


@pytest.mark.parametrize("width", [30, 31, 32])
def test_two_stages_find_what_one_does(width):
    torch.manual_seed(width)
    scores = torch.randn(50, width)
    assert_close(tuple(top_k.top_k(scores, 4)), tuple(scores.topk(4)))
    tied = scores.round()
    assert_close(top_k.argmax(tied), tied.argmax(1))


def test_one_static_graph_serves_the_steps_that_the_cache_has_room_for(monkeypatch):
    graphs = []
    model = random_model(decoder_layers=1, **FORMS["relative"])
    settings = {"input_ids": torch.tensor([[5, 6]]), "num_beams": 2, "min_length": 9}
    expected = model.generate(**settings, max_length=9)
    captured = torch.compile(
        FastModel.decode,
        backend=lambda graph, _: graphs.append(graph) or graph,
        fullgraph=True,
        dynamic=False,
    )
    monkeypatch.setattr(FastModel, "decode", captured)
    assert_close(model.generate(**settings, max_length=9), expected)
    assert len(graphs) == 2  # the prefix's, and the steps'
