from types import SimpleNamespace

import pytest

import seqloom
from seqloom.engines.portable.tags import read_tag
from seqloom.modeling.text.tokens import BadText

MARIAN = SimpleNamespace(supported_language_codes=[">>deu<<", ">>fra<<"])


def config(**direction):
    return SimpleNamespace(directions=[{"source": "en", "target": "de", **direction}])


@pytest.mark.parametrize(
    ("direction", "tag", "expected"),
    [
        ({"prefix": ">>de<< "}, ">>de<<", ("de", ">>de<< Hi")),
        ({"prefix": ">>deu<< "}, ">>deu<<", ("de", ">>deu<< Hi")),
        ({"prefix": ">>deu<< "}, ">>de<<", ("de", "Hi")),
        ({"prefix": ">>deu<< "}, ">>fra<<", (None, ">>fra<< Hi")),
        ({"prefix": "translate English to German: "}, ">>de<<", ("de", "Hi")),
        ({"source_token": 5, "target_token": 6}, ">>de<<", ("de", "Hi")),
    ],
)
def test_a_tag_stays_only_if_the_model_reads_it(direction, tag, expected):
    assert read_tag(f"{tag} Hi", config(**direction), MARIAN) == expected


def test_only_a_model_of_several_directions_refuses_a_tag():
    assert read_tag(">>xx<< Hi", SimpleNamespace(directions=None), None) == (None, ">>xx<< Hi")
    with pytest.raises(BadText, match=r"starts with >>xx<<, .* Use one of >>de<<"):
        read_tag(">>xx<< Hi", config(prefix=">>de<< "), None)


def test_a_file_is_refused_for_a_tag_before_any_line_is_translated(saved, tmp_path, monkeypatch):
    folder = saved(directions=config(prefix=">>de<< ").directions)
    (file := tmp_path / "text.txt").write_text("red cat\n" * 20_000 + ">>xx<< big dog\n")
    monkeypatch.setattr(seqloom.Translator, "translate", None)
    with pytest.raises(seqloom.InputError, match="line 20001 starts with >>xx<<"):
        seqloom.translate(folder, input=file)
