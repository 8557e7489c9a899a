"""Translates documents with a plain function in the place of a model."""

import random

import pytest

import seqloom
from seqloom.modeling.text.results import Translation
from seqloom.modeling.text.spans import Span, parse
from tests.support.corpora import DATA

SAMPLES = DATA.parent / "samples"
needs_samples = pytest.mark.skipif(not SAMPLES.exists(), reason="../shared/samples is absent")

SAVED = [
    lambda text: text.encode(),
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.rstrip().replace("\n", "\r").encode(),
]
WORDS = "a dog runs The cat, sleeps. über 书 it's {name} %s 12 -".split()
SYNTAX = [
    *"<>&\"'\\{}[]#*:,|%@?!`_-\n\t\xa0\u2028\x85\x07",
    *("<b>", "</b>", "&amp;", "]]>", "-->", "\n\n", ": ", " #", "- ", "  ", "null", "word"),
    "\n\n00:00:01.000 --> 00:00:02.000\n",
]


def copied(text):
    return text


def shouted(text):
    """In capitals, but for its spans."""
    return "".join(p.source if isinstance(p, Span) else p.upper() for p in parse(text))


def random_words(draw, most=9):
    return " ".join(draw.choices(WORDS, k=draw.randint(1, most)))


def random_syntax(seed):
    """A word among characters that mean something in one format or another."""
    draw = random.Random(seed)
    pieces = [*draw.choices(SYNTAX, k=draw.randint(1, 6)), "Wort"]
    draw.shuffle(pieces)
    return "".join(pieces)


def results(document, write, approved=None):
    """`approved` is a memory, as a dict."""
    approved = approved or {}

    def translate(texts):
        return [
            Translation(approved[text.source], origin="memory")
            if text.source in approved
            else Translation(write(text.source))
            for text in texts
        ]

    if not hasattr(document, "translated"):
        return document.checked(translate(document.texts))
    return document.checked(document.translated(translate, lambda text: text.source in approved))


def translated_by(document, write, approved=None):
    return document.rewritten(results(document, write, approved)).decode()


def asked(document):
    """The texts that a model would get."""
    found = []
    results(document, lambda text: found.append(text) or text)
    return found


def rewritten(document, *texts, **fields):
    return document.rewritten([Translation(text, **fields) for text in texts]).decode()


def sources(document):
    return [text.source for text in document.texts]


def places(document):
    return [str(text.place) for text in document.texts]


def translated(trained, file, content, **options):
    """Through the whole workflow, with a real model."""
    file.write_bytes(content)
    seqloom.translate(trained.output, input=file, output=file.with_name("out"), **options)
    return file.with_name("out").read_bytes()
