"""The fast loop against transformers' own, on the same model."""

import random

import pytest
import torch
from torch.testing import assert_close
from transformers import GenerationMixin, LogitsProcessorList

from seqloom.modeling.fast import top_k
from seqloom.modeling.fast.decoder_state import DecoderState
from seqloom.modeling.fast.generate import FinalScoresOnly
from seqloom.modeling.fast.model import FastModel
from seqloom.modeling.transformer.outputs import CACHE_FIELD
from tests.support.fast_loop import generate_both_ways
from tests.support.helpers import END, FORMS, pad, random_model, random_rows


def favour_by_row(ids, scores):
    """Gives other results as soon as a row changes its place."""
    return scores + torch.arange(scores.numel()).view_as(scores).sin()


def random_case(seed):
    rng = random.Random(seed)
    form = FORMS[rng.choice(list(FORMS))] | {"tie_word_embeddings": False, "init_std": None}
    model = random_model(
        seed, **form, encoder_layers=1, decoder_layers=2, max_position_embeddings=64
    ).double()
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
    ours, stock, _ = generate_both_ways(model, **settings, **asked, logits_processor=processors)
    assert_close(ours.sequences, stock.sequences)
    if settings["num_beams"] > 1:  # the stock loop has no final scores without beams
        assert_close(ours.sequences_scores, stock.sequences_scores)


@pytest.mark.parametrize("seed", range(100, 120))
def test_a_returned_dict_is_that_of_the_stock_loop(seed):
    model, settings = random_case(seed)
    asked = {"return_dict_in_generate": True, "output_scores": True, "output_logits": True}
    ours, stock, rows = generate_both_ways(model, **settings, **asked)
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
    ours, stock, rows = generate_both_ways(
        model, **batch, num_beams=beams, eos_token_id=[END, *range(30, 36)]
    )
    assert_close(ours, stock)
    assert rows == sorted(rows, reverse=True)
    assert rows[-1] < rows[0]
    ours[0, 0] = 5  # an inference tensor would refuse


def test_the_beams_of_a_long_search_share_their_cache(batch, monkeypatch):
    model, slots = random_model(1, decoder_layers=1, max_position_embeddings=200), []
    step = DecoderState.step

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
        ours, stock, rows = generate_both_ways(model, **batch, num_beams=beams, max_length=5)
        assert_close(ours, stock)
        assert rows == [6 * beams] * 3


def test_an_output_past_the_length_limit_is_refused(model, batch):
    with pytest.raises(ValueError, match="target has 33 tokens"):
        model.generate(**batch, max_length=40, suppress_tokens=[END])


@pytest.mark.parametrize("width", [30, 31, 32])
def test_top_k_in_two_stages_equals_torchs(width):
    torch.manual_seed(width)
    scores = torch.randn(50, width)
    assert_close(tuple(top_k.top_k(scores, 4)), tuple(scores.topk(4)))
    tied = scores.round()
    assert_close(top_k.argmax(tied), tied.argmax(1))


def test_the_step_compiles_to_one_static_graph(monkeypatch):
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
