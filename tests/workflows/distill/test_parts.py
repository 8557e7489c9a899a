import random
from contextlib import nullcontext

import pytest
import torch
from datasets import Dataset

import seqloom
from seqloom.corpus.direction import Direction
from seqloom.modeling.text.results import Translation
from seqloom.modeling.text.settings import TextSettings
from seqloom.training.run.options import TrainOptions
from seqloom.workflows.distill.inputs import read_inputs, with_own_pairs
from seqloom.workflows.distill.student import with_fewer_layers
from seqloom.workflows.distill.translating import choose_target, split_text, translate_or_none
from seqloom.workflows.train.data import Splits
from tests.support.corpora import write_lines
from tests.support.helpers import random_model, write_pairs

DOUBTFUL = Translation("ein Hund rennt", doubtful=True)
N_BEST = Translation("der Köter läuft", alternatives=(DOUBTFUL, Translation("ein Hund läuft")))


@pytest.mark.parametrize(
    ("result", "reference", "expected"),
    [
        (N_BEST, "ein Hund rennt", ("kept", "ein Hund läuft")),
        (N_BEST, "", ("kept", "der Köter läuft")),
        (DOUBTFUL, "ein Köter", ("replaced", "ein Köter")),
        (DOUBTFUL, "", ("doubtful", None)),
        (None, "ein Hund", ("refused", None)),
    ],
)
def test_the_target_is_the_trusted_translation_nearest_the_reference(result, reference, expected):
    assert choose_target(result, reference) == expected


def test_refused_texts_leave_the_others_in_their_places(trained, unseen):
    translator, rng = seqloom.Translator(trained.output, engine="torch"), random.Random(0)
    texts = [source if rng.random() < 0.6 else "\ud800" for source, _ in unseen[:20]]
    found = translate_or_none(translator, texts, {"beams": 1})
    expected = [None if t == "\ud800" else translator.translate(t, beams=1)[0].text for t in texts]
    assert [each and each.text for each in found] == expected


def test_a_source_is_taken_once_with_its_target_and_never_from_validation(tmp_path):
    (tmp_path / "text.txt").write_bytes(b"\xef\xbb\xbfa dog\r\n\r\na cat\r\na cow\r\na cow\r\n")
    options = TrainOptions(
        files=[tmp_path / "text.txt"],
        add=[[write_pairs(tmp_path / "pairs.tsv", [("a dog", "ein Hund")])]],
        valid=[write_pairs(tmp_path / "valid.tsv", [("a cat", "eine Katze")])],
        output=tmp_path,
    )
    texts = read_inputs(options).texts
    assert [(row["source"], row["target"]) for row in texts] == [
        ("a dog", "ein Hund"),
        ("a cow", ""),
    ]


@pytest.mark.parametrize(
    ("pairs", "valid", "refused"),
    [
        ("en-de.tsv", "de-en.tsv", None),  # the reader swaps the validation pairs
        ("a.en a.de", "en-de_AT.tsv", None),
        ("en-reviewed.tsv", "", None),
        ("de-en.tsv", "", "de-en.tsv"),
        ("en-fr.tsv", "", "en-fr.tsv"),
        ("a.de a.en", "", "a.de"),
        ("", "de-en.tsv", "de-en.tsv"),
        ("", "b.de b.en", "b.de"),
        ("a.en a.de", "de-en.tsv", "de-en.tsv"),
        ("en-de.tsv", "b.de b.en", "b.de"),
    ],
)
def test_pairs_in_another_direction_than_the_teachers_are_refused(pairs, valid, refused, tmp_path):
    def written(name):
        file = tmp_path / name
        if file.suffix == ".tsv":
            return write_pairs(file, [file.stem.split("-"), (f"one {name}", f"two {name}")])
        return write_lines(file, [f"a line of {name}"])

    pairs, valid = ([*map(written, names.split())] for names in (pairs, valid))
    files = {"files": [written("text.txt")], "add": [pairs] if pairs else [], "valid": valid}
    inputs = read_inputs(TrainOptions(**files, output=tmp_path))
    inputs.check_direction(Direction())
    with pytest.raises(seqloom.InputError, match=refused) if refused else nullcontext():
        inputs.check_direction(Direction("en", "de"))


def test_own_pairs_are_added_unless_they_are_there_or_held_out():
    def pairs(*rows):
        return Dataset.from_list([{"line": 1, "source": s, "target": t} for s, t in rows])

    splits = Splits(pairs(("a", "A"), ("b", "B"), ("d", "D")), pairs(("c", "C")))
    texts = pairs(("a", "A"), ("b", "x"), ("c", "y"), ("d", ""), ("e", "z"))
    train = with_own_pairs(splits, texts, first=True).train
    assert [row["source"] + row["target"] for row in train] == ["aA", "bB", "dD", "bx", "ez"]
    assert train["is_reference"][:] == [False] * 3 + [True] * 2
    beside = with_own_pairs(splits, texts, first=False).train
    assert beside.to_list() == train.remove_columns("is_reference").to_list()


def test_columns_that_no_table_has_are_refused(tmp_path):
    text = write_lines(tmp_path / "text.txt", ["a dog"])
    with pytest.raises(seqloom.InputError, match="choose the columns of one file"):
        read_inputs(TrainOptions(files=[text], valid=[], source=2, output=tmp_path))


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("1. A man runs. A dog sits.", ["A man runs.", "A dog sits."]),
        ("<b>A man runs. A dog sits.</b>", ["A man runs.", "A dog sits."]),
        ('See <a title="One. Two">this</a> dog.', ['See <a title="One. Two">this</a> dog.']),
    ],
)
def test_a_paragraph_is_split_as_the_teacher_splits_it(text, sentences):
    settings = TextSettings(True, "taught", "letters", frozenset(), monitors=False)
    assert split_text(text, settings) == sentences


@pytest.mark.parametrize(("layers", "kept"), [(1, [5]), (2, [2, 5]), (6, range(6))])
def test_a_student_inherits_evenly_spaced_layers(layers, kept):
    teacher = random_model(decoder_layers=6)
    student = with_fewer_layers(teacher, {"decoder_layers": layers})
    parts = [(student.encoder, teacher.encoder), (student.lm_head, teacher.lm_head)]
    parts += zip(student.decoder.layers, (teacher.decoder.layers[n] for n in kept), strict=True)
    for ours, theirs in parts:
        torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=0, rtol=0)
