import random
from types import SimpleNamespace

import pytest

from seqloom.engines.choice import load_model
from seqloom.engines.portable.constraint import PlaceholderInserter
from seqloom.modeling.text.engine import Hypothesis, PlaceholderConstraint, SearchOptions
from tests.support.helpers import END, random_rows

TOKENS = "<s> </s> Ġ X Y ( ) Ġein Ġgroß er ĠHund . ä¸ Ń æĸĩ".split()


def ids_of(text):
    return [TOKENS.index(token) for token in text.split()]


def enforced(source, *written, liked="", longest=2000, scored=None):
    """With a model that likes one sentence."""

    def score(_, targets):
        if scored is not None:
            scored.extend(targets)
        return [-1.0 if ids == ids_of(liked) else -9.0 for ids in targets]

    required = tuple(id for id in ids_of("X Y ( )") if id in ids_of(source))
    rule = PlaceholderConstraint(required, (), (tuple(ids_of("( )")),) * ("(" in source), 1)
    inserter = PlaceholderInserter(TOKENS, SimpleNamespace(longest=longest, end_ids=[1]), score)
    found = [Hypothesis(ids_of(f"<s> {each} </s>"), score=-1.0) for each in written]
    return inserter.enforce(rule, ids_of(source), found, 0)


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("Ġein Ġ X", "Ġein ĠHund .", "Ġein Ġ X ĠHund ."),
        ("Ġ X Ġein", "Ġein ĠHund .", "Ġein ĠHund Ġ X ."),
        ("Ġein Ġ X", "Ġein Ġ X ĠHund Ġ X .", "Ġein Ġ X ĠHund ."),
        ("Ġein Ġ X", "Ġein Ġ X ĠHund Ġ X Ġgroß", "Ġein ĠHund Ġ X Ġgroß"),
        ("Ġein ( Ġgroß ) .", "Ġein ) ( Ġgroß er ĠHund", "Ġein ( Ġgroß er ) ĠHund"),
        ("Ġein ( Ġgroß ) .", "Ġein Ġgroß er ) ĠHund", "Ġein ( Ġgroß er ) ĠHund"),
        ("Ġein Ġ X", "ä¸ Ń æĸĩ", "ä¸ Ń X æĸĩ"),
    ],
)
def test_a_placeholder_goes_where_the_model_likes_it(source, written, expected):
    (found,) = enforced(source, written, liked=expected)
    assert found.ids == ids_of(f"<s> {expected} </s>")
    assert found.score == pytest.approx(-1 / (len(found.ids) - 1))


def test_no_word_or_character_is_split():
    for written, liked in (("Ġgroß er ĠHund", "Ġgroß X er ĠHund"), ("ä¸ Ń", "ä¸ X Ń")):
        assert enforced("Ġein X", written, liked=liked)[0].ids[1:-1] != ids_of(liked)


def test_nothing_is_scored_if_a_hypothesis_has_all_placeholders():
    found = enforced("Ġein X", "ĠHund", "ĠHund X", scored=(scored := []))
    assert ([each.ids[1:-1] for each in found], scored) == ([[10], [10, 3]], [])


def test_a_long_sentence_has_a_bounded_cost_and_stays_within_the_length_cap():
    words = "Ġein " * 500
    (found,) = enforced(f"{words} X Y ( Ġein )", words, longest=500, scored=(scored := []))
    assert sum(map(len, scored)) < 8000
    assert len(found.ids) <= 501
    assert not found.finished
    assert {*ids_of("X Y ( )")} <= {*found.ids}


@pytest.mark.parametrize(
    "options", [{"beams": 1}, {"beams": 4, "count": 4}, {"beams": 1, "sample": True}]
)
def test_any_model_meets_any_constraint_without_torch(saved, monkeypatch, options):
    folder, draw = saved(), random.Random(0)
    engine = load_model(folder, "ctranslate2", "fp32", None).engine
    torch = load_model(folder, "torch", "fp32", "cpu").engine
    monkeypatch.setattr("seqloom.engines.on_torch.load_on_torch", None)
    word, opening, closing, other = draw.sample(range(END + 1, 19), 4)
    rule = PlaceholderConstraint((word, opening, closing), (other,), ((opening, closing),), END)
    sources = [[word, opening, *ids[:-1], closing, END] for ids in random_rows(0, 8)]
    how = SearchOptions(scored=True, constraint=rule, **options)
    for row, found in engine.search(sources, how):
        assert len(found) == how.count
        ids = next(h.ids for h in found if all(h.ids.count(id) == 1 for id in rule.required))
        assert ids.index(opening) < ids.index(closing)
        assert other not in ids
        if ids is found[0].ids and ids[-1] == END and not how.sample:
            (total,) = torch.log_probabilities([sources[row]], [ids[1:]])
            assert found[0].score == pytest.approx(total / (len(ids) - 1), abs=0.05)
