"""Checkpoints in a process that has no seqloom."""

import shutil

import torch
from transformers import AutoModel, AutoTokenizer, pipeline

from seqloom import SeqloomForConditionalGeneration
from tests.support.helpers import ROOT, code_in, random_batch, run_without_seqloom

FORMAT_1 = ROOT / "tests" / "checkpoints" / "format-1"
TEXTS = ["cat sees one dog", "big dog"]
RESULTS = [{"translation_text": "Hund eins sieht Katze"}, {"translation_text": "Hund groß"}]


def test_every_save_loads_without_seqloom_and_so_does_its_own_save(tmp_path, tokenizer):
    class Subclass(SeqloomForConditionalGeneration):
        pass

    model, batch = AutoModel.from_pretrained(FORMAT_1), random_batch()
    shutil.copytree(FORMAT_1, tmp_path / "format-1")
    model.save_pretrained(tmp_path / "first")
    tokenizer.save_pretrained(tmp_path / "first")
    Subclass.from_pretrained(tmp_path / "first").save_pretrained(tmp_path / "subclass")
    tokens = model.generate(batch["input_ids"], num_beams=2)
    torch.save((batch, model(**batch).logits, tokens), tmp_path / "expected.pt")
    check = """
        import torch
        from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer, Trainer
        batch, logits, tokens = torch.load("expected.pt")

        def load(auto, folder):
            model = auto.from_pretrained(folder, trust_remote_code=True)
            assert type(model).__module__.startswith("transformers_modules.")
            torch.testing.assert_close(model(**batch).logits, logits)
            torch.testing.assert_close(model.generate(batch["input_ids"], num_beams=2), tokens)
            return model
    """
    first = """
        load(AutoModelForSeq2SeqLM, "subclass")
        load(AutoModel, "format-1")  # by the code that it was saved with
        model = load(AutoModel, "first")
        model.save_pretrained("again")
        type("Mine", (type(model),), {}).from_pretrained("first").save_pretrained("mine")
        Trainer(model).save_model("trainer")
        tokenizer = AutoTokenizer.from_pretrained("first", trust_remote_code=True)
        ids = tokenizer(" a </s>").input_ids
        assert tokenizer.decode(ids, skip_special_tokens=True) == " a </s>"
    """
    second = """
        for folder in ("again", "mine", "trainer"):
            for auto in (AutoModelForSeq2SeqLM, AutoModel):
                assert load(auto, folder).generation_config.use_cache
    """
    run_without_seqloom(check + first, tmp_path)
    run_without_seqloom(check + second, tmp_path)
    for folder in ("again", "mine", "trainer", "subclass"):
        assert code_in(tmp_path / folder) == code_in(tmp_path / "first")


def test_a_model_object_takes_the_second_name_and_saves_under_the_first(trained, tmp_path):
    parts = {"model": AutoModel, "tokenizer": AutoTokenizer}
    loaded = {name: auto.from_pretrained(trained.output) for name, auto in parts.items()}
    translate = pipeline("seqloom-translation", **loaded)
    assert translate(TEXTS) == RESULTS
    translate.save_pretrained(tmp_path / "first")
    script = f"""
        from transformers import pipeline
        first = pipeline("translation", "first", trust_remote_code=True)
        first.save_pretrained("second")
        second = pipeline("translation", "second", trust_remote_code=True)
        of_object = pipeline("seqloom-translation", second.model, tokenizer=second.tokenizer)
        print(*(found({TEXTS}) == {RESULTS} for found in (first, second, of_object)))
    """
    assert run_without_seqloom(script, tmp_path) == "True True True\n"


def test_precision_prepares_the_model_without_seqloom(trained, tmp_path):
    script = f"""
        from transformers import pipeline
        folder = {str(trained.output)!r}
        fast = pipeline("translation", folder, trust_remote_code=True, precision="int8")
        print(fast.model.inference_precision, fast({TEXTS}) == {RESULTS})
    """
    assert run_without_seqloom(script, tmp_path) == "int8 True\n"


def test_the_bundled_code_takes_the_fast_path(trained, tmp_path):
    script = f"""
        import sys, torch
        from transformers import AutoModel
        model = AutoModel.from_pretrained({str(trained.output)!r}, trust_remote_code=True)
        fast = sys.modules[type(model).__module__.replace("modeling_seqloom", "fast_seqloom")]
        steps, decode = [], fast.FastModel.decode
        fast.FastModel.decode = lambda *a, **k: steps.append(1) or decode(*a, **k)
        for beams in (1, 3):
            steps.clear()
            model.generate(torch.tensor([[30, 31, 2]]), num_beams=beams)
            print(bool(steps))
    """
    assert run_without_seqloom(script, tmp_path) == "True\nTrue\n"
