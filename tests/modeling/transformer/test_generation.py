import pytest
import torch
from torch.testing import assert_close
from transformers.generation import BaseStreamer

from tests.support.helpers import END, FORMS, PAD, pad, random_model, random_rows

SEARCHES = [{}, {"num_beams": 3}, {"num_beams": 3, "num_return_sequences": 2}]


@pytest.fixture
def batch():
    return dict(zip(("input_ids", "attention_mask"), pad(random_rows(0, 4)), strict=True))


def until_end(row):
    ids = row.tolist()
    return ids[: ids.index(END) + 1] if END in ids else ids


@pytest.mark.parametrize("name", ["cache", "past_key_values"])
@pytest.mark.parametrize("form", FORMS)
def test_cached_steps_give_the_logits_of_one_pass(form, name, batch):
    model = random_model(**FORMS[form])
    target, mask = pad([[5, 6, 7, 8, 9, 10], [11, 12, 13], [14], [15, 16, 17, 18]], "left")
    steps, cache = [], None
    for start, end in ((0, 2), (2, 3), (3, 5), (5, 6)):
        step = {"decoder_input_ids": target[:, start:end], "decoder_attention_mask": mask[:, :end]}
        output = model(**batch, **step, **{name: cache})
        steps.append(output.logits)
        cache = output.to_tuple()[1]
    whole = model(**batch, decoder_input_ids=target, decoder_attention_mask=mask, use_cache=False)
    assert_close(torch.cat(steps, 1), whole.logits, atol=2e-5, rtol=1e-5)


@pytest.mark.parametrize("search", SEARCHES)
def test_the_cache_changes_no_token(model, batch, search):
    cached = model.generate(**batch, **search)
    assert_close(cached, model.generate(**batch, **search, use_cache=False))
    assert len(cached.unique()) > 5


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("beams", [1, 3])
def test_padding_and_other_rows_change_no_token(model, side, beams):
    rows = random_rows(3, 5)
    ids, mask = pad(rows, side)
    together = model.generate(ids, attention_mask=mask, num_beams=beams)
    for row, result in zip(rows, together, strict=True):
        assert until_end(result) == until_end(
            model.generate(torch.tensor([row]), num_beams=beams)[0]
        )


def test_each_step_does_only_the_new_work(model, batch):
    model.config.use_cache = False  # as a Trainer leaves it
    keys, logits = [], []
    cross_keys = model.decoder.layers[2].cross_attention.k_proj
    cross_keys.register_forward_hook(lambda *_: keys.append(1))
    model.lm_head.register_forward_hook(lambda _, __, output: logits.append(output.size(1)))
    prefix = torch.tensor([[0, 5, 6]] * 4)
    model.generate(**batch, decoder_input_ids=prefix, min_length=9, max_length=9)
    assert (len(keys), logits) == (1, [1] * 6)


def test_no_arguments_means_no_stop_at_twenty_tokens(model, batch):
    assert model.generate(**batch, suppress_tokens=[END]).size(1) == 32


def test_beam_scores_are_the_mean_log_probabilities(model, batch):
    ids = batch["input_ids"][:1]
    settings = {"output_scores": True, "return_dict_in_generate": True}
    found = model.generate(ids, num_beams=4, num_return_sequences=4, **settings)
    for sequence, score in zip(found.sequences, found.sequences_scores, strict=True):
        labels = torch.tensor([until_end(sequence)[1:]])
        assert_close(score, -model(ids, labels=labels).loss)


def test_sampling_follows_the_seed(model, batch):
    def sample(seed):
        torch.manual_seed(seed)
        return model.generate(**batch, do_sample=True, num_return_sequences=3).tolist()

    assert sample(0) == sample(0) != sample(1)
    assert len({tuple(row) for row in sample(0)}) == 12


def test_a_streamer_gets_every_token(model, batch):
    class Collector(BaseStreamer, list):
        def put(self, value):
            self.extend(value.flatten().tolist())

        def end(self):
            self.append("end")

    streamer = Collector()
    output = model.generate(batch["input_ids"][:1], streamer=streamer)
    assert streamer == [*output[0].tolist(), "end"]


@pytest.mark.parametrize("side", ["left", "right"])
def test_prefixes_of_unequal_length_are_each_continued(model, batch, side):
    prefixes = [[0, 5, 6, 7], [0, 8], [0], [0, 9, 10]]
    ids, mask = pad(prefixes, side)
    together = model.generate(
        **batch, decoder_input_ids=ids, decoder_attention_mask=mask, min_length=10, max_length=10
    )
    assert_close(together[:, :4], ids)
    for row, prefix in enumerate(prefixes):
        source = {name: tensor[row : row + 1] for name, tensor in batch.items()}
        length = {"min_length": len(prefix) + 6, "max_length": len(prefix) + 6}
        alone = model.generate(**source, decoder_input_ids=torch.tensor([prefix]), **length)
        assert_close(together[row, 4:], alone[0, len(prefix) :])


def test_embeddings_and_encoder_outputs_generate_the_same(model, batch):
    embeds = model.get_input_embeddings()(batch["input_ids"])
    for given in ({"inputs_embeds": embeds}, {"encoder_outputs": model.get_encoder()(**batch)}):
        output = model.generate(**given, attention_mask=batch["attention_mask"], num_beams=2)
        assert_close(output, model.generate(**batch, num_beams=2))


def test_generation_returns_all_three_kinds_of_attention(model, batch):
    settings = {"output_attentions": True, "return_dict_in_generate": True}
    output = model.generate(**batch, **settings, min_length=4, max_length=4)
    sources = batch["input_ids"].size(1)
    assert output.encoder_attentions[1].shape == (4, 2, sources, sources)
    assert output.decoder_attentions[2][2].shape == (4, 2, 1, 3)
    assert output.cross_attentions[2][2].shape == (4, 2, 1, sources)


def test_a_compiled_model_generates_the_same(batch):
    model = random_model(1, tie_word_embeddings=False, encoder_layers=1, decoder_layers=1)
    expected, graphs = model.generate(**batch, max_length=4), []
    model.compile(backend=lambda graph, _: graphs.append(graph) or graph, dynamic=True)
    assert_close(model.generate(**batch, max_length=4), expected)
    assert graphs


def test_an_empty_batch_is_refused(model):
    with pytest.raises(ValueError, match="empty"):
        model.generate(torch.full((0, 3), PAD))


def test_a_static_cache_is_refused_and_not_misread(model, batch):
    with pytest.raises(ValueError, match="cache_implementation"):
        model.generate(**batch, cache_implementation="static")
