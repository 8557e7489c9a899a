import json

import pyarrow as pa
import pytest
from datasets import Dataset, DatasetDict, Features, Translation
from pyarrow import parquet

from seqloom import InputError
from seqloom.corpus.read import read_pairs
from tests.support.pair_files import PAIRS, RECORDS, as_parquet, texts


def test_parquet_with_nested_and_other_columns(read):
    records = [{"id": 1, "translation": r, "audio": b"\xff", "tags": ["a"]} for r in RECORDS]
    assert read("a.parquet", as_parquet(records)) == PAIRS
    assert read("a.parquet", as_parquet(records), source="translation.de")[0] == PAIRS[0][::-1]
    with pytest.raises(InputError, match=r"no pairs.*3 lines with a list"):
        read("a.parquet", as_parquet(records), source="en", target="tags")


def test_a_dataset_as_an_object_or_saved(tmp_path):
    features = Features({"translation": Translation(["en", "de"])})
    dataset = Dataset.from_dict({"translation": RECORDS}, features)
    assert texts(dataset.select([2, 0]), source="en") == [PAIRS[2], PAIRS[0]]
    dataset.save_to_disk(tmp_path / "saved")
    before = sorted(tmp_path.rglob("*"))
    assert texts(tmp_path / "saved", source="en") == PAIRS
    assert sorted(tmp_path.rglob("*")) == before
    with pytest.raises(InputError, match="no saved dataset"):
        texts(tmp_path)


@pytest.mark.parametrize(
    ("names", "options", "chosen"),
    [
        ("test train dev", {}, "train"),
        ("test train dev", {"role": "validation"}, "dev"),
        ("test train dev", {"role": "test"}, "test"),
        ("test train dev", {"role": "test", "split": "train"}, "train"),
        ("news", {"role": "test"}, "news"),
        ("train", {"role": "test"}, None),
        ("train test", {"role": "validation"}, None),
        ("news talks", {}, None),
        ("train", {"split": "dev"}, None),
    ],
)
def test_the_role_picks_the_split(tmp_path, names, options, chosen):
    splits = {name: Dataset.from_list([{"en": name, "de": "x"}]) for name in names.split()}
    DatasetDict(splits).save_to_disk(tmp_path)
    if chosen:
        assert texts(tmp_path, **options) == [(chosen, "x")]
    else:
        with pytest.raises(InputError, match=f"`split` among '{names.split()[0]}'"):
            texts(tmp_path, **options)


def test_a_hub_dataset_is_read_exactly_and_never_stale(hub):
    card = {"README.md": b"No header", "all.csv": b"en,de\nNA,007\n"}
    hub.add_dataset("user/words", card)
    assert texts("user/words") == [("NA", "007")]
    with pytest.raises(InputError, match="no obvious test split"):
        texts("user/words", role="test")
    hub.add_dataset(
        "user/words", {"train.tsv": b"a\tb\n", "data/dev.tsv": b"c\td\n", "stats.json": b"{}"}
    )
    assert texts("hf://datasets/user/words@main", role="validation") == [("c", "d")]
    hub.add_dataset("user/words", {"1.csv": b"en,de\na,b\n", "2.csv": b"de,en\nd,c\n"})
    assert texts("user/words") == [("a", "b"), ("c", "d")]
    with pytest.raises(InputError, match=r"user/wrods is no file.*404"):
        texts("user/wrods")


def test_a_hub_datasets_files_are_neither_merged_nor_dropped_in_silence(hub, caplog):
    names = ["test.tsv", "devtest.tsv", "dev.tsv", "train.csv", "train-more.tsv"]
    hub.add_dataset("user/words", {name: f"{name}\tx\n".encode() for name in names})
    for options, chosen in [
        ({"role": "test"}, "test.tsv"),
        ({"split": "devtest"}, "devtest.tsv"),
        ({"split": "dev"}, "dev.tsv"),
        ({"split": "validation"}, "dev.tsv"),
        ({}, "train.csv"),
    ]:
        assert texts("user/words", **options) == [(chosen, "x")]
    assert "only its .csv files are read, and not train-more.tsv" in caplog.text


def test_a_hub_dataset_with_subsets_and_shards(hub):
    configs = [
        {"config_name": name, "data_files": [{"split": s, "path": f"{name}/{s}-*"} for s in splits]}
        for name, splits in (("de-en", ["train", "test"]), ("en-fr", ["train"]))
    ]
    swapped = [{"de": record["de"], "en": record["en"]} for record in RECORDS]
    shards = {"de-en/train-0.parquet": RECORDS[:1], "de-en/train-1.parquet": swapped[1:]}
    others = dict.fromkeys(["de-en/test-0.parquet", "en-fr/train-0.parquet"], RECORDS)
    contents = {name: as_parquet(records) for name, records in (shards | others).items()}
    card = f"---\n{json.dumps({'configs': configs})}\n---".encode()
    hub.add_dataset("user/books", contents | {"README.md": card})
    with pytest.raises(InputError, match="`subset` among 'de-en', 'en-fr'"):
        texts("user/books")
    assert texts("user/books", subset="de-en") == PAIRS
    assert list(read_pairs("user/books", subset="de-en")["line"]) == [1, 2, 3]
    assert set(hub.downloads) == set(shards)


@pytest.mark.parametrize("name", ["pairs", "dta/pairs.tsv", "dta/train.en", "data/pairs", "./a/b"])
def test_a_mistyped_path_is_not_taken_for_a_hub_id(hub, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    with pytest.raises(InputError, match=f"^Can't read {name}: No such file"):
        read_pairs(name)


def test_a_failed_download_gets_the_cause(hub, monkeypatch, tmp_path):
    with pytest.raises(InputError, match=r"user/a--b is no file or folder.* Check the name"):
        texts("user/a--b")
    hub.add_dataset("user/words", {"train.tsv": b"a\tb\n"})
    (tmp_path / "hub-cache").write_text("a file in place of the folder")
    with pytest.raises(InputError, match="cache folder"):
        texts("user/words")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="Unset HF_HUB_OFFLINE"):
        texts("user/words")


def test_a_parquet_file_may_be_named_after_its_own_compression(tmp_path):
    file = tmp_path / "a.parquet.gz"
    parquet.write_table(pa.Table.from_pylist(RECORDS), file, compression="gzip")
    assert texts(file) == PAIRS
