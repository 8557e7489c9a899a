"""What importing seqloom does, in a fresh process."""

import sys
import textwrap

from tests.support.helpers import run


def run_python(script, cwd):
    return run(sys.executable, "-c", textwrap.dedent(script), cwd=cwd)


def test_help_imports_no_torch(tmp_path):
    script = """
        import sys
        sys.modules.update(torch=None, transformers=None, datasets=None)
        from seqloom.cli import main
        main(["train", "--help"])
    """
    assert "--minutes" in run_python(script, tmp_path)


def test_the_text_layer_runs_on_another_engine_without_torch(trained, tmp_path):
    script = f"""
        import sys
        sys.modules.update(torch=None)
        import json, pathlib, types
        from transformers import PreTrainedTokenizerFast
        from seqloom.modeling.text.engine import Hypothesis, SearchOptions
        from seqloom.modeling.text.tokens import Tokens
        from seqloom.modeling.text.translator import TextTranslator

        class Copying:
            def search(self, sources, options):
                return ((row, [Hypothesis([0, *ids])]) for row, ids in enumerate(sources))

        folder = pathlib.Path({str(trained.output)!r})
        config = types.SimpleNamespace(**json.loads((folder / "config.json").read_text()))
        translator = TextTranslator(config, Tokens(PreTrainedTokenizerFast.from_pretrained(folder)))
        plans = [translator.plan("big <b>dog</b> sees %s")]
        ((_, (result,)),) = translator.translate(Copying(), plans, SearchOptions())
        print(result.text)
    """
    assert run_python(script, tmp_path) == "big <b>dog</b> sees %s\n"


def test_a_name_that_needs_the_model_registers_it(tmp_path):
    script = """
        from seqloom import SeqloomTrainer
        from transformers import AutoConfig
        print(type(AutoConfig.for_model("seqloom")).__name__)
    """
    assert run_python(script, tmp_path) == "SeqloomConfig\n"


def test_four_threads_may_be_the_first_to_import_and_load(trained, tmp_path):
    script = f"""
        from concurrent.futures import ThreadPoolExecutor
        import seqloom

        def translate(_):
            return seqloom.translate({str(trained.output)!r}, "cat dog")

        with ThreadPoolExecutor(4) as pool:
            print(*(text for found in pool.map(translate, range(8)) for text in found), sep="\\n")
    """
    assert run_python(script, tmp_path) == "Hund Katze\n" * 8
