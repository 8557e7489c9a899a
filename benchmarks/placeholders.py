"""Counts the placeholders, tags, emoji and terms that a model keeps, and where it puts them.

    python benchmarks/placeholders.py MODEL FILE [TARGET_FILE] [--source COL --target COL]

FILE holds test pairs: English with German, or Chinese with English. Where a word of a short list
stands once in a source and its translation once in the reference, it is replaced, tagged or given
an emoji. The list is not the lexicon that training uses.
"""

import argparse
import random
import re
from collections.abc import Iterator

from sacrebleu import corpus_bleu

import seqloom
from seqloom.hub.inference import load_prepared
from seqloom.hub.loading import Loaded
from seqloom.modeling.engine_seqloom import TorchEngine
from seqloom.modeling.text.engine import SearchOptions
from seqloom.modeling.text.glossary import Glossary
from seqloom.modeling.text.tokens import Tokens
from seqloom.modeling.text.translator import TextTranslator

WORDS = (
    "man:Mann woman:Frau dog:Hund girl:Mädchen boy:Junge child:Kind water:Wasser street:Straße "
    "beach:Strand table:Tisch snow:Schnee ball:Ball guitar:Gitarre building:Gebäude park:Park "
    "bench:Bank hat:Hut jacket:Jacke camera:Kamera stage:Bühne horse:Pferd book:Buch boat:Boot "
    "汤姆:Tom 湯姆:Tom 玛丽:Mary 瑪麗:Mary 波士顿:Boston 法语:French 英语:English 英語:English "
    "日本:Japan 狗:dog 书:book 書:book 钱:money 咖啡:coffee 学校:school 學校:school 父亲:father"
)
VARIABLES = ("{name}", "%s", "%1$s", "{{user.city}}", "https://example.org/a?b=1", "${count}")
Case = tuple[str, str, str, str]  # a source, its reference, a word, and that word's translation


def whole(word: str) -> str:
    return word if word[0] > "\u2e80" else rf"\b{word}\b"


def cases(pairs: list[tuple[str, str]], rng: random.Random) -> list[Case]:
    listed, found = [entry.split(":") for entry in WORDS.split()], []
    for source, reference in pairs:
        once = [(a, b) for a, b in listed if count(a, source) == count(b, reference) == 1]
        found += [(source, reference, *rng.choice(once))] if once else []
    return found


def count(word: str, text: str) -> int:
    return len(re.findall(whole(word), text))


def crowded(source: str, rng: random.Random) -> str:
    """Up to three variables, a pair of tags and an emoji, at places drawn at random."""
    space = " " * source.isascii()
    words = source[:-1].split() if space else re.findall("..?", source[:-1])
    forms = [*rng.sample(VARIABLES[2:], 2), "{name}", "<b>WORD</b>", "WORD🎉"]
    rng.shuffle(forms)
    places = rng.sample(range(len(words)), (len(words) + 1) // 2)
    for place, form in zip(places, forms, strict=False):
        words[place] = form.replace("WORD", words[place])
    return space.join(words) + source[-1]


def translate(model: Loaded, texts: list[str], terms: dict[str, str]) -> tuple[list[str], str]:
    """The translations, and the shares that keep all spans: after one search, and after retries."""
    translator = TextTranslator(model[0].config, Tokens(model[1]), glossary=Glossary(terms))
    engine, options = TorchEngine(model[0]), SearchOptions()
    plans = [translator.plan(text) for text in texts]
    searched = [translator._all_hidden(source) for plan in plans for source in plan.sources]
    once = engine.search([source.ids for source in searched], options)
    first = [translator._restored(searched[row], best) for row, (best,) in once]
    found = [best for _, (best,) in sorted(translator.translate(engine, plans, options))]
    at_once, kept = ([not t.has_warning("lost_span") for t in each] for each in (first, found))
    return [each.text for each in found], f"{share(at_once)} | {share(kept)}"


def share(hits: list[bool]) -> str:
    return f"{sum(hits) / len(hits):.1%}"


def neighbours(text: str, pattern: str) -> set[tuple[str, ...]]:
    sides = [re.findall(r"\w+|\S", side) for side in re.split(pattern, text, maxsplit=1)]
    return {("before", *sides[0][-1:]), ("after", *sides[1][:1])} if len(sides) == 2 else set()


def replaced(found: list[str], things: list[str], chosen: list[Case]) -> tuple[str, list[str]]:
    """The share of things beside a neighbour of the reference's word, and the plain texts."""
    hits, plain = [], []
    for text, thing, (_, reference, _, word) in zip(found, things, chosen, strict=True):
        if ours := neighbours(text, re.escape(thing)):
            hits.append(bool(ours & neighbours(reference, whole(word))))
        plain.append(text.replace(thing, word))
    return share(hits), plain


def tagged(found: list[str], form: str, chosen: list[Case]) -> tuple[str, list[str]]:
    """Of the translations that have the word, the share with the span at it; and plain texts."""
    plain = [re.sub("</?b>|🎉", "", text) for text in found]
    rows = zip(found, plain, chosen, strict=True)
    return share([form.replace("WORD", w) in t for t, p, (*_, w) in rows if count(w, p)]), plain


def rows(model: Loaded, chosen: list[Case], rng: random.Random) -> Iterator[tuple[str, ...]]:
    sources, references, _, expected = map(list, zip(*chosen, strict=True))

    def scored(placed: str, plain: list[str]) -> tuple[str, str]:
        return placed, f"{corpus_bleu(plain, [references]).score:.1f}"

    def edited(forms: list[str]) -> list[str]:
        edits = zip(chosen, forms, strict=True)
        return [re.sub(whole(w), form.replace("WORD", w), text) for (text, _, w, _), form in edits]

    found, _ = translate(model, sources, {})
    yield "nothing", " | ", *scored(*replaced(found, expected, chosen))
    variables = [rng.choice(VARIABLES) for _ in chosen]
    found, kept = translate(model, edited(variables), {})
    yield "a variable or an address", kept, *scored(*replaced(found, variables, chosen))
    found, kept = translate(model, edited(["Qwertz"] * len(chosen)), {"Qwertz": "Asdfg"})
    yield "an unseen term", kept, *scored(*replaced(found, ["Asdfg"] * len(chosen), chosen))
    for title, form in (("a pair of tags", "<b>WORD</b>"), ("an emoji", "WORD🎉")):
        found, kept = translate(model, edited([form] * len(chosen)), {})
        yield title, kept, *scored(*tagged(found, form, chosen))
    _, kept = translate(model, [crowded(source, rng) for source in sources], {})
    yield "up to five, at random", kept, "", ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("files", nargs="+")
    parser.add_argument("--source")
    parser.add_argument("--target")
    parser.add_argument("--most", type=int, help="take only this many sentences")
    options = parser.parse_args()
    read = seqloom.read_pairs(*options.files, source=options.source, target=options.target)
    pairs, rng = list(zip(read["source"], read["target"], strict=True)), random.Random(0)
    chosen = cases(pairs, rng)[: options.most]
    print(f"| in {len(chosen)} sentences | kept at once | kept | in place | BLEU |")
    print("|---|---|---|---|---|")
    for row in rows(load_prepared(options.model, "fp32"), chosen, rng):
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
