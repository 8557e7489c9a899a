import random

import pytest
import torch

import seqloom
from seqloom.modeling.text.results import Translation
from seqloom.training.run.options import TrainOptions
from seqloom.workflows.distill.inputs import read_inputs
from seqloom.workflows.distill.student import with_fewer_layers
from seqloom.workflows.distill.translating import choose_target, translate_or_none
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


@pytest.mark.parametrize(("layers", "kept"), [(1, [5]), (2, [2, 5]), (6, range(6))])
def test_a_student_inherits_evenly_spaced_layers(layers, kept):
    teacher = random_model(decoder_layers=6)
    student = with_fewer_layers(teacher, {"decoder_layers": layers})
    parts = [(student.encoder, teacher.encoder), (student.lm_head, teacher.lm_head)]
    parts += zip(student.decoder.layers, (teacher.decoder.layers[n] for n in kept), strict=True)
    for ours, theirs in parts:
        torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=0, rtol=0)
