import copy
import pickle
import platform

import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close
from transformers import GenerationMixin, Trainer, TrainingArguments

from seqloom.modeling.fast import linear, prepare
from tests.support.fast_loop import fast_generate, generate_both_ways
from tests.support.helpers import FORMS, names_in, pad, random_batch, random_model, random_rows

# The mean error of the logits, as a share of their spread.
ERRORS = {"fp32": (0, 1e-5), "bf16": (1e-4, 0.02), "int8": (1e-4, 0.04)}

# Only the hardware may skip a test. If a failed self-test did, a wrong kernel would go unnoticed.
CPU = torch.cpu.get_capabilities()
X86 = pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs x86")
VNNI = pytest.mark.skipif(not CPU.get("avx512_vnni"), reason="needs AVX-512 VNNI")
BF16 = pytest.mark.skipif(not CPU.get("avx512_bf16"), reason="needs AVX-512 BF16")


@pytest.mark.parametrize("name", ERRORS)
@pytest.mark.parametrize("form", FORMS)
def test_a_prepared_model_is_as_near_as_its_precision_allows(form, name, kernels):
    model, batch = random_model(**FORMS[form]), random_batch()
    expected = model(**batch).logits
    assert model.for_inference(name) is model
    least, most = ERRORS[name]
    assert least <= (model(**batch).logits - expected).abs().mean() / expected.std() < most


@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize("form", FORMS)
def test_prepared_fp32_generates_the_same_in_both_loops(form, beams, kernels):
    model = random_model(1, **FORMS[form] | {"tie_word_embeddings": False})
    ids, mask = pad(random_rows(0, 4))
    settings = {"attention_mask": mask, "num_beams": beams, "max_length": 10}
    expected = model.generate(ids, **settings)
    prepared = copy.deepcopy(model.for_inference("fp32"))
    assert_close(fast_generate(prepared, ids, **settings), expected)
    assert_close(GenerationMixin.generate(prepared, ids, **settings), expected)


@pytest.mark.parametrize("name", ERRORS)
@pytest.mark.parametrize("form", FORMS)
def test_the_fast_loop_is_as_near_as_its_precision_allows(form, name):
    original, (ids, mask) = random_model(**FORMS[form]), pad(random_rows(0, 4))
    prepared = copy.deepcopy(original).for_inference(name)
    asked = {"return_dict_in_generate": True, "output_logits": True}
    output = fast_generate(prepared, ids, attention_mask=mask, min_length=6, max_length=6, **asked)
    expected = original(ids, mask, output.sequences[:, :-1]).logits
    least, most = ERRORS[name]
    assert least <= (torch.stack(output.logits, 1) - expected).abs().mean() / expected.std() < most


@X86
def test_an_unprepared_model_is_right_with_onednn(model, monkeypatch):
    monkeypatch.setattr(linear, "_MIN_WEIGHTS_UNPACKED", 0)
    ids, mask = pad(random_rows(0, 4))
    asked = {"return_dict_in_generate": True, "output_logits": True, "max_length": 4}
    with torch.profiler.profile() as profiler:
        ours, stock, _ = generate_both_ways(model, input_ids=ids, attention_mask=mask, **asked)
    assert "mkldnn::_linear_pointwise" in {event.name for event in profiler.events()}
    assert_close(ours.logits, stock.logits, atol=2e-5, rtol=1e-5)


@pytest.mark.parametrize(
    ("precision", "kind"),
    [
        pytest.param("fp32", linear.PackedFloatLinear, marks=X86),
        pytest.param("bf16", linear.PackedFloatLinear, marks=BF16),
        pytest.param("int8", linear.PackedInt8Linear, marks=VNNI),
    ],
)
@pytest.mark.parametrize("kernels", ["packed"], indirect=True)
def test_large_matrices_get_the_packed_kernel(precision, kind, kernels):
    model = random_model().for_inference(precision)
    assert type(model.decoder.layers[0].self_attention.qkv_proj) is kind


@pytest.mark.parametrize(
    "kind",
    [
        linear.Int8Linear,
        linear.NativeInt8Linear,
        pytest.param(linear.PackedInt8Linear, marks=VNNI),
        pytest.param(linear.PackedInt7Linear, marks=X86),
    ],
)
def test_int8_layers_are_accurate_on_small_and_large_rows(kind):
    assert linear.passes_self_test(kind, "int8")
    torch.manual_seed(0)
    weight, size = torch.randn(24, 64), torch.tensor([[1e-4], [1.0], [1e4], [0.0]])
    weight[3] = 0
    x = torch.randn(4, 64) * size
    error = kind(weight, None)(x) - functional.linear(x, weight)
    assert (error.abs() <= 0.5 * size).all()


@pytest.mark.parametrize("fault", [AttributeError, None], ids=["missing", "wrong"])
def test_a_private_kernel_that_fails_its_self_test_is_not_used(fault, monkeypatch, kernels):
    def broken(self, x):
        if fault:
            raise fault
        return x.new_zeros(len(x), 40)

    batch = random_batch()
    expected = {name: random_model().for_inference(name)(**batch).logits for name in ERRORS}
    for kind in ("PackedFloatLinear", "PackedInt8Linear", "NativeInt8Linear"):
        monkeypatch.setattr(getattr(linear, kind), "forward_2d", broken)
    monkeypatch.setattr(linear, "passes_self_test", linear.passes_self_test.__wrapped__)
    for name, logits in expected.items():
        found = random_model().for_inference(name)(**batch).logits
        assert (found - logits).abs().mean() / logits.std() < ERRORS[name][1]


def test_int8_tolerates_a_final_norm_with_a_huge_gain():
    model, batch = random_model(d_model=64, tie_word_embeddings=False), random_batch()
    expected = model(**batch).logits
    with torch.no_grad():  # the same function
        model.decoder.norm.weight[0] *= 200
        model.decoder.norm.bias[0] *= 200
        model.lm_head.weight[:, 0] /= 200
    found = model.for_inference("int8")(**batch).logits
    assert (found - expected).abs().mean() / expected.std() < 2 * ERRORS["int8"][1]


def test_int8_takes_under_half_the_memory():
    model = random_model(d_model=64, ffn_dim=256)
    before, count = model.get_memory_footprint(), model.num_parameters()
    assert model.for_inference("int8").get_memory_footprint() < 0.4 * before
    assert model.num_parameters() == count


def test_a_prepared_model_refuses_what_needs_the_old_weights(tmp_path):
    model = random_model().for_inference("int8")
    for action, call in {
        "trained": model.train,
        "saved": lambda: model.save_pretrained(tmp_path),
        "saved.": model.state_dict,
        "given other weights": lambda: model.load_state_dict({}, strict=False),
        "moved": model.half,
        "resized": lambda: model.resize_token_embeddings(50),
        "pickled": lambda: pickle.dumps(model),
        "prepared in another way": lambda: model.for_inference("fp32"),
    }.items():
        with pytest.raises(RuntimeError, match=f"can't be {action}"):
            call()
    assert not names_in(tmp_path)
    model.tie_weights()
    assert model.to("cpu").eval().for_inference("int8") is model
    assert not model(**random_batch()).loss.requires_grad


def test_a_model_can_be_prepared_straight_from_a_trainer(tmp_path, monkeypatch):
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "no")  # the arguments would leave theirs
    model, batch = random_model(), random_batch()
    settings = {"max_steps": 1, "bf16": True, "gradient_checkpointing": True, "use_cpu": True}
    examples = [{"input_ids": [5, 6], "labels": [7, 8]}]
    Trainer(model, TrainingArguments(tmp_path, **settings), train_dataset=examples).train()
    plain = random_model()
    plain.load_state_dict(model.state_dict())
    assert_close(model.for_inference("fp32")(**batch).logits, plain(**batch).logits)


def test_a_refusal_leaves_the_model_as_it_was():
    model = random_model().train()
    with pytest.raises(ValueError, match="'fp8'"):
        model.for_inference("fp8")
    with model.lm_head.register_forward_hook(print), pytest.raises(ValueError, match="hooks"):
        model.for_inference("int8")
    assert model.training
    assert model(**random_batch()).loss.requires_grad


@pytest.mark.parametrize(
    ("width", "parameters", "device", "capabilities", "expected"),
    [
        (128, 2e6, "cpu", {"avx512_bf16": True}, "fp32"),
        (512, 60e6, "cpu", {"avx512_vnni": True, "amx_bf16": True}, "bf16"),
        (512, 60e6, "cpu", {"avx512_vnni": True}, "fp32"),
        (512, 60e6, "cuda", {}, "fp32"),
        (1024, 600e6, "cuda", {}, "bf16"),
        (1024, 600e6, "mps", {"avx512_bf16": True}, "fp32"),
    ],
)
def test_auto_follows_the_size_and_the_device(
    width, parameters, device, capabilities, expected, monkeypatch
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    assert prepare.fastest_precision(width, parameters, torch.device(device)) == expected


@BF16
def test_bf16_compiles_few_kernels_for_many_batch_sizes():
    layer, shapes = linear.fastest_linear(torch.eye(16), None, "bf16"), set()
    kernel = layer.kernel
    layer.kernel = lambda x, *rest: shapes.add(len(x)) or kernel(x, *rest)
    for rows in range(1, 513):
        x = torch.arange(rows * 16.0).view(rows, 16) % 100
        assert torch.equal(layer(x), x)
    assert len(shapes) == 32


@pytest.mark.parametrize("name", ["bf16", "int8"])
@pytest.mark.parametrize("form", FORMS)
def test_a_model_moves_layer_by_layer_and_shrinks_as_it_arrives(form, name, monkeypatch):
    model, fuse, waiting = random_model(**FORMS[form]), prepare.fuse_linears, []

    def counting_fuse(*arguments):
        matrices = (each for each in model.modules() if isinstance(each, torch.nn.Linear))
        waiting.append(sum(each.weight.is_meta for each in matrices))
        return fuse(*arguments)

    monkeypatch.setattr(prepare, "fuse_linears", counting_fuse)
    model.for_inference(name, "meta")
    assert set(waiting) == {1}
    stored = [t for module in model.modules() for t in vars(module).values() if torch.is_tensor(t)]
    assert all(tensor.is_meta for tensor in (*model.parameters(), *model.buffers(), *stored))
