import gc
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import seqloom
from seqloom import Translator
from seqloom.engines.cache import add_entry, cache_folder, load_entry
from tests.support.helpers import names_in


def translated(folder, engine="ctranslate2"):
    return Translator(folder, engine=engine, precision="fp32").translate("big dog", beams=1)[0].text


class Weights:
    def __init__(self, folder):
        self.folder, self.data = folder, (folder / "weights").read_bytes()


def add(digit, size=1000):
    return add_entry(digit * 64, lambda to: (to / "weights").write_bytes(b"x" * size), Weights)


def test_a_model_is_converted_once_wherever_it_lies(saved, cache, monkeypatch):
    first, copy = saved("first"), saved("copy")
    files, expected = names_in(first), translated(first)
    monkeypatch.setattr("seqloom.hub.loading.load_located", None)
    assert translated(copy) == expected
    assert (len(names_in(cache)), names_in(first)) == (1, files)


def test_changed_weights_of_the_same_size_and_date_are_noticed(saved, cache):
    weights = (folder := saved()) / "model.safetensors"
    before, old = weights.stat(), translated(folder)
    weights.write_bytes((saved("other", seed=1) / weights.name).read_bytes())
    os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert weights.stat().st_size == before.st_size
    assert translated(folder) == translated(folder, "torch") != old


def test_a_model_that_changes_during_its_conversion_is_not_stored(saved, cache, monkeypatch):
    folder = saved()
    monkeypatch.setattr("seqloom.engines.export.export_model", lambda *_, **__: saved(seed=1))
    assert "changed" in Translator(folder, device="cpu").engine.reason
    assert not names_in(cache)


@pytest.mark.parametrize("file", ["model.bin", "seqloom.json", "tokenizer.json"])
def test_a_damaged_entry_is_made_again(saved, cache, file):
    expected = translated(folder := saved())
    (path,) = cache.glob(f"*/{file}")
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    assert (translated(folder), path.read_bytes()) == (expected, whole)


def test_the_entries_that_were_used_longest_ago_make_room(cache, monkeypatch):
    monkeypatch.setenv("SEQLOOM_CACHE_GB", "3.5e-6")
    for time, digit in enumerate("123"):
        os.utime(add(digit).folder, (time, time))
    (cache / "notes").mkdir()
    load_entry("1" * 64, Weights)
    add("4")
    assert {name[0] for name in names_in(cache)} == {"1", "3", "4", "n"}
    assert cache not in add("5", size=4000).folder.parents
    assert len(names_in(cache)) == 4


def test_writers_of_one_entry_all_get_a_whole_one(cache):
    with ThreadPoolExecutor(4) as pool:
        assert {len(each.data) for each in pool.map(add, "1111")} == {1000}
    assert names_in(cache) == {"1" * 64}


def test_a_cache_that_cannot_be_written_leaves_nothing_behind(saved, tmp_path, monkeypatch):
    (tmp_path / "home").write_text("a file, since root may write to any folder")
    monkeypatch.setenv("SEQLOOM_CACHE", str(tmp_path / "home" / "cache"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    assert "can't be written" in Translator(folder := saved(), device="cpu").engine.reason
    Path(tempfile.tempdir).mkdir()
    assert translated(folder) == translated(folder, "torch")
    gc.collect()
    assert not names_in(Path(tempfile.tempdir))


def test_the_environment_places_and_limits_the_cache(tmp_path, monkeypatch):
    monkeypatch.delenv("SEQLOOM_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder() == tmp_path / "seqloom"
    monkeypatch.setenv("SEQLOOM_CACHE_GB", "lots")
    with pytest.raises(seqloom.InputError, match="SEQLOOM_CACHE_GB must be a number"):
        add("1")
