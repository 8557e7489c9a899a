"""The project as it is installed."""

import shutil
import sys
import zipfile

from tests.support.helpers import ROOT, run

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
    names += ["py.typed", *(f"attention_page/page.{kind}" for kind in ("css", "html", "js"))]
    for base, folder in ((ROOT, "hub/convert/onnx/web"), (ROOT / "src" / "seqloom", "server/page")):
        names += [f"{folder}/{file.name}" for file in (base / folder).iterdir()]
    assert packed == {"seqloom/" + name.removeprefix("seqloom/") for name in names}

    script = """if True:
        import seqloom.cli, seqloom.modeling, seqloom.corpus.split, seqloom.workflows.demo
        # A model that has hardly trained is slow to translate, for it rarely stops.
        seqloom.corpus.split.MOST_PAIRS = seqloom.workflows.demo.UNSEEN = 10
        assert seqloom.modeling.__file__.endswith("site/seqloom/modeling/__init__.py")
        raise SystemExit(seqloom.cli.main(["demo", "--minutes", "0.02"]))
    """
    printed = run(sys.executable, "-c", script, cwd=tmp_path, PYTHONPATH=str(tmp_path / "site"))
    assert "of 10 unseen inputs" in printed
