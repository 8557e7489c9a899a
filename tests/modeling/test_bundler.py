"""The code that a checkpoint carries."""

import ast
import shutil
import sys
from collections import Counter

import pytest

from seqloom.modeling.bundler import SUBPACKAGES
from tests.support.helpers import ROOT, code_in, names_in, random_model

# A careful user reads all of it before `trust_remote_code=True`.
MAX_FILES, MAX_LINES = 8, 6800


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    random_model().save_pretrained(folder)
    return code_in(folder)


def test_the_code_is_short_enough_to_read(code):
    assert len(code) <= MAX_FILES
    assert sum(text.count("\n") for text in code.values()) <= MAX_LINES


def test_it_imports_only_torch_transformers_and_itself(code):
    allowed = {*sys.stdlib_module_names, "torch", "transformers"}
    for node in (node for text in code.values() for node in ast.walk(ast.parse(text))):
        if isinstance(node, ast.Import):
            assert {alias.name.split(".")[0] for alias in node.names} <= allowed
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            assert node.module.split(".")[0] in allowed
        elif isinstance(node, ast.ImportFrom):
            assert (node.level, f"{node.module}.py" in code) == (1, True)


def top_level_names(tree):
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from (alias.asname or alias.name for alias in node.names)
        else:
            names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
            inner = {id(each) for c in ast.walk(node) for each in comprehension_targets(c)}
            yield from (n.id for n in names if isinstance(n.ctx, ast.Store) and id(n) not in inner)


def comprehension_targets(node):
    return ast.walk(node.target) if isinstance(node, ast.comprehension) else ()


@pytest.mark.parametrize("package", SUBPACKAGES)
def test_no_module_of_a_bundle_replaces_a_name_of_another(code, package):
    names = Counter(top_level_names(ast.parse(code[f"{package}_seqloom.py"])))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("package", SUBPACKAGES)
def test_a_bundle_loses_no_code(code, package):
    def statements(text):
        skipped = ast.Import | ast.ImportFrom
        return [ast.dump(n) for n in ast.parse(text).body[1:] if not isinstance(n, skipped)]

    texts = [file.read_text("utf-8") for file in (ROOT / "modeling" / package).rglob("*.py")]
    expected = [statement for text in texts for statement in statements(text)]
    assert sorted(statements(code[f"{package}_seqloom.py"])) == sorted(expected)
    for node in (node for text in texts for node in ast.walk(ast.parse(text))):
        if isinstance(node, ast.ImportFrom) and node.level:
            assert node.col_offset == 0
            assert not any(alias.asname for alias in node.names)


def test_saving_over_an_older_model_removes_its_code_and_nothing_else(code, tmp_path, caplog):
    folder = shutil.copytree(ROOT / "tests" / "checkpoints" / "format-1", tmp_path / "model")
    own = {"train.py": "from .layers import X", "search.py": "# never imported by the old model"}
    for name, text in own.items():
        (folder / name).write_text(text)
    assert "layers.py" in names_in(folder)
    random_model().save_pretrained(folder)
    assert code_in(folder) == code | own
    assert "layers.py" in caplog.text
