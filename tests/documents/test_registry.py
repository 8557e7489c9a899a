"""Which format a file gets, and what holds for all text formats."""

from random import Random

import pytest

from seqloom import InputError
from seqloom.documents.base import Options
from seqloom.documents.registry import Reading
from seqloom.documents.unhandled import UNHANDLED
from tests.support.fake_translations import copied, shouted, translated_by
from tests.support.markup import samples

# Random files are made of these. Any mixture is valid in these forgiving formats.
PIECES = {
    "html": "<p>|</p>|<b>|</b>|<a title='a b'>|</a>|<br>|<img alt=a>|<code>|</code>|<li>|&eacute;|"
    "&|< |<!-- c -->|{{ a }}|<td translate=no>|</td>|\t",
    "md": "*|**|_|`|[|](a)|]|![|\n\n|\n> |\n- |\n# |\n    |\n```\n|\\|&amp;|<b>|</b>|  \n|\n---\n|"
    "\n\n[a]: b\n|<http://a.b>|~~|\t|$|\n<div>|\xa0",
}


def opened(file, **options):
    reading = Reading(**options)
    return reading.open(file, reading.format_of(file), Options())


@pytest.mark.parametrize("extension", PIECES)
def test_a_model_that_copies_gives_back_the_same_bytes(extension, tmp_path):
    file, changed = tmp_path / f"a.{extension}", 0
    for random in map(Random, range(150)):
        pieces = [*PIECES[extension].split("|"), *["a", "été", " ", "\n"] * 4]
        text = "".join(random.choices(pieces, k=30)).replace("\n", random.choice(["\n", "\r\n"]))
        file.write_bytes(data := text.encode(random.choice(["utf-8", "utf-8-sig"])))
        document = opened(file)
        assert translated_by(document, copied).encode() == data
        changed += translated_by(document, shouted).encode() != data
    assert changed > 100


@pytest.mark.parametrize(
    ("pattern", "format"),
    [("markdown/*.txt", "markdown"), ("vtt/*.vtt", None), ("yaml/*.yml", None)],
)
def test_a_model_that_copies_gives_back_the_samples(pattern, format):
    for file in samples(pattern):
        assert translated_by(opened(file, format=format), copied).encode() == file.read_bytes()


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [
        ("a.HTM", "a", "HtmlPage"),
        ("a.xml", "<!-- <b> -->\n<resources/>", "AndroidStrings"),
        ("a.xml", '<x:xliff xmlns:x="y"/>', "Xliff"),
        ("page", "<!DOCTYPE html><html>", "HtmlPage"),
        ("a.txt", '<?xml version="1.0"?><a/>', None),
        ("corpus.ts", "<b>a</b>", None),
    ],
)
def test_the_name_or_the_root_element_tells_the_format(tmp_path, name, content, format):
    (file := tmp_path / name).write_text(content)
    assert getattr(Reading().format_of(file), "__name__", None) == format


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("a.pdf", "%PDF", "a PDF"),
        ("a.pptx", "PK\3\4", "a presentation"),
        ("a.odt", "PK\3\4", "an OpenDocument"),
        ("a.css", "body {}", "a style sheet"),
        ("a.csv", 'id,text\r\n1,"Hello, you"\r\n', "a table"),
        ("a.csv", "text;id\nHello;1\n", "a table"),
        ("a.jsonl", '{"text": "a"}\n', "JSON Lines"),
        ("a.tex", "A dog.\n\\begin{table}", "LaTeX"),
        ("a.rst", "A dog.\n\n.. code:: sh", "reStructuredText"),
        ("a.properties", "# a\nmenu.open = Open", "a message file"),
        ("a.strings", '"open" = "Open";', "a message file"),
        ("a.py", "import os\n", "source code"),
        ("pom.xml", "<project/>", "XML with the root <project>"),
        ("a.xml", "junk <a/>", "XML with the root <a>"),
        ("qt.ts", '<?xml version="1.0"?><TS/>', "XML with the root <ts>"),
    ],
)
def test_a_format_that_is_not_handled_is_refused_by_name(tmp_path, name, content, what):
    (file := tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name} is {what}.*`format='text'`"):
        Reading().format_of(file)
    assert Reading("text").format_of(file) is None


@pytest.mark.parametrize("extension", ["tsv", "xml", *UNHANDLED])
def test_plain_lines_are_translated_under_such_a_name(tmp_path, extension, caplog):
    (file := tmp_path / f"a.{extension}").write_text('Yes, 1,000 dogs.\n"No," he said; why?\n')
    assert Reading().format_of(file) is None
    assert ("is translated as plain lines" in caplog.text) == (extension in UNHANDLED)
