from seqloom.evaluation.perturbations import PERTURBATIONS
from seqloom.evaluation.robustness import measure_robustness
from tests.support.toy_translator import sentence_pairs, translate

PAIRS = [pair for pair in sentence_pairs(80) if pair[0].count(" ") > 2 and "3" not in pair[0]][:21]


def table(**settings):
    def translate_all(texts):
        return [translate(text, **settings)[0] for text in texts]

    sources, references = [s for s, _ in PAIRS], [[t] for _, t in PAIRS]
    return {row["input"]: row for row in measure_robustness(translate_all, sources, references)}


def test_every_check_fails_without_the_rules_and_passes_with_them():
    without, with_rules = table(normalize=False), table()
    assert list(without) == ["plain", *(each.name for each in PERTURBATIONS)]
    assert round(without["plain"]["bleu"]) == round(with_rules["plain"]["bleu"]) == 100
    for name in without.keys() - {"plain", "a typo", "no-break space", "doubled space"}:
        if "goal" in without[name]:
            assert without[name]["silent"] == 100 - without[name]["met"] > 70, name
            assert with_rules[name]["met"] == 100, name
        if "bleu" in without[name] and name != "lower case":  # which only changes a first letter
            assert without[name]["bleu"] < 99 < with_rules[name]["bleu"], name


def test_a_refused_text_misses_the_goal_but_not_in_silence():
    rows = list(measure_robustness(lambda texts: [None] * len(texts), ["Big dog."], [["Hund."]]))
    (row,) = [row for row in rows if row["input"] == "name"]
    assert (row["met"], row["silent"], row["flagged"]) == (0, 0, 100)
