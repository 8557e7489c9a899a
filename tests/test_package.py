"""The project as it is installed and as its manual shows it."""

import ast
import re
import shutil
import sys
import zipfile

import pytest

from tests.helpers import ROOT, run, run_without_seqloom, word_pairs, write_pairs

FOLDERS = ("configuration", "modeling", "training", "hub")


def test_the_wheel_holds_the_tree_and_runs_the_demo(tmp_path):
    project = tmp_path / "project"
    unwanted = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, project, symlinks=True, ignore=unwanted)
    run(
        sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, project, cwd=tmp_path
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    tree = [(ROOT / "src", "seqloom"), *((ROOT, folder) for folder in FOLDERS)]
    names = [
        f.relative_to(base).as_posix() for base, top in tree for f in (base / top).rglob("*.py")
    ]
    assert packed == {"seqloom/" + name.removeprefix("seqloom/") for name in [*names, "py.typed"]}

    script = """if True:
        import seqloom.cli, seqloom.modeling
        assert seqloom.modeling.__file__.endswith("site/seqloom/modeling/__init__.py")
        raise SystemExit(seqloom.cli.main(["demo", "--minutes", "0.1"]))
    """
    printed = run(sys.executable, "-c", script, cwd=tmp_path, PYTHONPATH=str(tmp_path / "site"))
    assert "of 300 unseen inputs" in printed


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [
        ("configuration", set()),
        ("modeling", {"configuration"}),
        ("training", {"configuration", "modeling"}),
        ("hub", {"configuration", "modeling"}),
    ],
)
def test_imports_run_one_way(folder, allowed):
    for file in (ROOT / folder).glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("seqloom"):
                assert node.module.split(".")[1] in allowed, file


def snippets(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_readmes_code_runs_without_seqloom(trained, tmp_path):
    shutil.copytree(trained.output, tmp_path / "my-model")
    printed = run_without_seqloom("\n".join(snippets("README.md")), tmp_path)
    assert "train_loss" in printed
    assert (tmp_path / "tuned" / "modeling_seqloom.py").exists()


def test_the_python_pages_code_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_pairs(tmp_path / "pairs.tsv", word_pairs(40))
    write_pairs(tmp_path / "test.tsv", word_pairs(4, seed=1))
    names = {}
    exec("\n".join(snippets("docs/python.md")).replace("minutes=10", "steps=2"), names)
    assert names["trainer"].state.global_step > 0
    assert set(names["scores"]) >= {"bleu", "chrf"}
