"""Counts the placeholders, tags, emoji and terms that a model keeps, and where it puts them.

    python benchmarks/placeholders.py MODEL FILE [TARGET_FILE] [--source COL --target COL]

FILE holds test pairs: English with German, or Chinese with English. Where a word of a short list
stands once in a source and its translation once in the reference, it is replaced, tagged or given
an emoji. The list is not the lexicon that training uses.
"""

import argparse
import random
import re

from sacrebleu import corpus_bleu

import seqloom
from seqloom.hub.loading import load_checkpoint
from seqloom.modeling.glossary import Glossary
from seqloom.modeling.text_translation import TextTranslator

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
    found = []
    for pair in pairs:
        listed = [entry.split(":") for entry in WORDS.split()]
        once = [
            words
            for words in listed
            if all(
                len(re.findall(whole(w), text)) == 1 for w, text in zip(words, pair, strict=True)
            )
        ]
        found += [(*pair, *rng.choice(once))] if once else []
    return found


def crowded(source: str, rng: random.Random) -> str:
    """Up to three variables, a pair of tags and an emoji, at places drawn at random."""
    space = " " * source.isascii()
    words = source[:-1].split() if space else re.findall("..?", source[:-1])
    forms = [*rng.sample(VARIABLES[2:], 2), "{name}", "<b>WORD</b>", f"WORD{space}🎉"]
    rng.shuffle(forms)
    for place, form in zip(
        rng.sample(range(len(words)), (len(words) + 1) // 2), forms, strict=False
    ):
        words[place] = form.replace("WORD", words[place])
    return space.join(words) + source[-1]


class Trial:
    def __init__(self, folder: str) -> None:
        self.model, self.tokenizer = load_checkpoint(folder)

    def __call__(
        self, texts: list[str], terms: dict[str, str] | None = None
    ) -> tuple[list[str], str]:
        """The translations, and the shares kept by the first search and by any."""
        translator = TextTranslator(self.model, self.tokenizer, glossary=terms and Glossary(terms))
        plans = [translator.plan(text, "A source") for text in texts]
        found = [best for _, (best,) in sorted(translator.translate(plans, num_beams=5))]
        return [each.text for each in found], f"{share([not each.faults for each in found])}"


def share(hits: list[bool]) -> str:
    return f"{sum(hits) / len(hits):.1%}"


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
    chosen, translate = cases(pairs, rng)[: options.most], Trial(options.model)
    sources, references, words, expected = map(list, zip(*chosen, strict=True))

    def row(title: str, kept: str, placed: str, plain: list[str] | None) -> None:
        bleu = f"{corpus_bleu(plain, [references]).score:.1f}" if plain else ""
        print(f"| {title} | {kept} | {placed} | {bleu} |", flush=True)

    def edited(forms: list[str]) -> list[str]:
        edits = zip(sources, words, forms, strict=True)
        return [re.sub(whole(word), form.replace("WORD", word), text) for text, word, form in edits]

    def beside(found: list[str], things: list[str]) -> str:
        """Whether the word before or after the thing is the reference's."""
        hits = []
        for text, thing, reference, word in zip(found, things, references, expected, strict=True):
            ours, theirs = neighbours(text, re.escape(thing)), neighbours(reference, whole(word))
            hits += [ours[0] == theirs[0] or ours[1] == theirs[1]] if ours else []
        return share(hits)

    def around(found: list[str], form: str, marks: str) -> tuple[str, list[str]]:
        """Of the translations that have the word, those in which the marks stand at it."""
        plain = [re.sub(marks, "", text) for text in found]
        rows = zip(found, plain, expected, strict=True)
        return share(
            [form.replace("WORD", w) in t for t, p, w in rows if re.search(whole(w), p)]
        ), plain

    print(f"| {len(chosen)} sentences | kept | in place | BLEU |\n|---|---|---|---|")
    found, _ = translate(sources)
    row("as they are", "", beside(found, expected), found)

    variables = [rng.choice(VARIABLES) for _ in chosen]
    found, kept = translate(edited(variables))
    restored = [t.replace(v, word) for t, v, word in zip(found, variables, expected, strict=True)]
    row("a variable or an address for the word", kept, beside(found, variables), restored)

    found, kept = translate(edited(["<b>WORD</b>"] * len(chosen)))
    row("tags around the word", kept, *around(found, "<b>WORD</b>", "</?b>"))

    found, kept = translate(edited(["WORD🎉"] * len(chosen)))
    row("an emoji after the word", kept, *around(found, "WORD🎉", "🎉"))

    found, kept = translate(edited(["Qwertz"] * len(chosen)), {"Qwertz": "Asdfg"})
    restored = [text.replace("Asdfg", word) for text, word in zip(found, expected, strict=True)]
    row(
        "a glossary's unseen term for the word",
        kept,
        beside(found, ["Asdfg"] * len(found)),
        restored,
    )

    row("up to five of these at random", translate([crowded(s, rng) for s in sources])[1], "", None)


def neighbours(text: str, pattern: str) -> tuple[list[str], list[str]] | None:
    sides = [re.findall(r"\w+|\S", side) for side in re.split(pattern, text, maxsplit=1)]
    return (sides[0][-1:], sides[1][:1]) if len(sides) == 2 else None


if __name__ == "__main__":
    main()
