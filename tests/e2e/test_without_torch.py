"""What works in a fresh process without torch and transformers."""

import sys
import textwrap
from importlib.metadata import distribution

import pytest

import seqloom
from tests.support.helpers import run, write_pairs

TEXTS = ["big dog\tred cat", "see https://example.org/a?b=1 big dog", "", "%s sees <b>bird</b>"]


def run_python(script, cwd, *flags, **environment):
    return run(sys.executable, *flags, "-c", textwrap.dedent(script), cwd=cwd, **environment)


def test_a_warm_cache_needs_no_slow_library(trained, tmp_path):
    seqloom.Translator(model := str(trained.output), engine="ctranslate2")
    (tmp_path / "text.txt").write_text("big dog\nred cat\n")
    write_pairs(tmp_path / "memory.tsv", [("red cat", "Rotkatze")])
    script = f"""
        import sys
        from seqloom import Translator
        from seqloom.cli import main

        def loaded(*others):
            return {{"torch", "transformers", *others}} & {{*sys.modules}}

        command = ["translate", {model!r}, "--device", "cpu", "--input", "text.txt"]
        print(Translator({model!r}, device="cpu").translate("cat dog")[0].text)
        assert main(command) == 0 and not loaded("pyarrow", "lxml", "huggingface_hub")
        assert main([*command, "--memory", "memory.tsv"]) == 0 and not loaded("datasets")
        seqloom = sys.modules["seqloom"]
        assert seqloom.evaluate({model!r}, "memory.tsv", device="cpu")["pairs"] == 1
        assert not loaded()

        from transformers import AutoModel
        print(type(AutoModel.from_pretrained({model!r}, trust_remote_code=False)).__name__)
    """
    printed = ["Hund Katze", "Hund groß", "Katze rot", "Hund groß", "Rotkatze"]
    assert run_python(script, tmp_path).splitlines() == [
        *printed,
        "SeqloomForConditionalGeneration",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_process_can_translate(trained, tmp_path):
    seqloom.Translator(model := str(trained.output), engine="ctranslate2")
    script = f"""
        import os, signal
        from seqloom import Translator

        translator = Translator({model!r}, engine="ctranslate2")
        translator.translate("cat dog")
        if child := os.fork():
            assert os.waitpid(child, 0)[1] == 0
        signal.alarm(30)
        print(translator.translate("big dog")[0].text)
    """
    assert run_python(script, tmp_path) == "Hund groß\n" * 2


def test_an_exported_folder_needs_only_ctranslate2_and_tokenizers(trained, tmp_path):
    folder = seqloom.convert(trained.output, tmp_path / "exported", to="ctranslate2").output
    (site := tmp_path / "site").mkdir()
    for package in map(distribution, ("ctranslate2", "tokenizers", "numpy")):
        for name in {file.parts[0] for file in package.files} - {".."}:
            (site / name).symlink_to(package.locate_file(name))
    (tmp_path / "text.txt").write_text("\r\n".join(TEXTS), "utf-8-sig")
    (tmp_path / "terms.json").write_text('{"cat": "Mieze"}')
    script = f"""
        import importlib.util, subprocess, sys
        assert not any(map(importlib.util.find_spec, ["torch", "transformers", "seqloom"]))
        command = [sys.executable, "-S", {str(folder / "translate.py")!r}]
        subprocess.run([*command, "--glossary", "terms.json"], stdin=open("text.txt"), check=True)
        refused = subprocess.run(command, input=b"dog\\n\\xff", capture_output=True)
        subprocess.run([*command, "--precision", "int8"], input=b"big dog", check=True)
        assert refused.stderr.endswith(b"Text 2 is not valid Unicode. Give it as UTF-8.\\n")
    """
    expected = seqloom.translate(trained.output, TEXTS, glossary={"cat": "Mieze"}, device="cpu")
    assert run_python(script, tmp_path, "-S", PYTHONPATH=str(site)).splitlines() == [
        *expected,
        "Hund groß",
    ]
    assert all(map(str.__contains__, expected, ["Mieze", "https://example.org/a?b=1", "", "</b>"]))


def test_the_model_is_registered_beside_other_import_hooks(tmp_path):
    script = """
        import sys
        from seqloom import translate

        class Old:
            def find_module(self, *_): ...

        class Asking:
            def find_spec(self, *where):
                others = [f for f in sys.meta_path if f is not self and hasattr(f, "find_spec")]
                return next(filter(None, (f.find_spec(*where) for f in others)), None)

        sys.meta_path.insert(1, Old())
        sys.meta_path.insert(0, Asking())
        from transformers import AutoConfig
        print(type(AutoConfig.for_model("seqloom")).__name__)
    """
    assert run_python(script, tmp_path) == "SeqloomConfig\n"
