import sys

from tests.support.corpora import invented_sides
from tests.support.helpers import run, write_pairs


def test_check_imports_no_torch(tmp_path):
    write_pairs(tmp_path / "pairs.tsv", zip(*invented_sides(300, chinese=True), strict=True))
    script = """if True:
        import sys
        from seqloom.cli import main
        assert main(["check", "pairs.tsv", "--valid", "pairs.tsv"]) == 0
        assert not {"torch", "transformers", "datasets", "pandas"} & set(sys.modules)
    """
    assert "300 pairs" in run(sys.executable, "-c", script, cwd=tmp_path)
