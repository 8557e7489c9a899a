import re
import tomllib
from collections import Counter
from random import Random

import pytest
import yaml
from markdown_it import MarkdownIt

from seqloom import InputError
from seqloom.documents.markup.markdown import Markdown
from tests.support.fake_translations import copied, results, shouted, sources, translated_by
from tests.support.markup import adding_syntax, mangling_tags, samples

# Prose is in «», and becomes capitals. A line break within prose becomes a space.
GUIDE = """---
title: «backup guide»
layout: default
---

# «create one» #

«use the» **«backup»** «command, see» [«the» *«options»*](options.md "kept") «or
run» `rm -rf` «at» <https://a.example> «or» https://b.example/_a_b.

> - [ ] «a quoted
>   task»\\
>   «after a break»[^1]

[^1]: «a long note»
[^2]: «another note»

> [!NOTE]
> «take care» {{ user_name }}

```sh
pg_dump mydb
```

| «option» | «meaning» |
|---|---|
| `a\\|b` | «this» \\| «that» |

    make install

«setext» <kbd>ctrl</kbd> $a*b*c$
---

![«a dog»](dog.png) [![«a badge»][logo]](x)

<p align="center"><img alt="«a cat»" src=c.png> «in html»</p>

<div translate="no">

brand

</div>

[logo]: logo.png
"""
SOURCE = re.sub("[«»]", "", GUIDE)
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def translated(text, model):
    return translated_by(Markdown(text, "a.md"), model)


def structure(text):
    """The rendered page's tags with their targets, and its code."""
    page = re.sub(r' alt="[^"]*"', "", PARSER.render(text))
    return Counter(re.findall(r"<code.*?</code>|<[^<>]*>", " ".join(page.split())))


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_prose_changes_and_all_else_stays(start, end):
    expected = re.sub("«([^»]*)»", lambda found: re.sub(r"\n[> ]*", " ", found[1].upper()), GUIDE)
    assert translated(start + SOURCE.replace("\n", end), shouted) == start + expected.replace(
        "\n", end
    )


def test_the_code_and_the_link_targets_of_templates_stay():
    page = (
        "«see» [«this»]({{ site.url }}/a) «or» [«that»]({% post_url b %})«, and» [«more»][c]\n"
        "{% highlight ruby %}\nputs a\n\nend\n{% endhighlight %}\n"
        '[«next»]({{< ref "d" >}})\n\n{{< highlight go >}}\nreturn\n{{< /highlight >}}\n\n'
        "[c]: {{ site.url }}/c\n"
    )
    expected = re.sub("«(.*?)»", lambda found: found[1].upper(), page)
    assert translated(re.sub("[«»]", "", page), shouted) == expected


def test_a_warning_names_the_links_whose_headings_changed(caplog):
    page = "# The `a` *cat*!\n# Cat {#cat}\n# Dog\n[x](#the-a-cat) [x](#cat) [x](#dog)"
    translated(page, lambda text: text.replace("at", "atze"))
    assert caplog.messages[0].endswith("Update the links to #the-a-cat.")


def test_a_wrapped_paragraph_is_one_text():
    assert sources(Markdown("> One *two*\n> `x` &amp; \\*.", "a")) == ["One <em>two</em> `x` & *."]


def test_a_link_whose_text_is_its_label_keeps_its_target():
    found = translated(
        "see [docs], [docs][] ![docs]\n\n[docs]: /a", lambda t: t.replace("ocs", "ok")
    )
    assert found == "see [dok][docs], [dok][docs] ![dok][docs]\n\n[docs]: /a"


def test_emphasis_is_written_as_html_where_its_marks_would_not_work():
    assert translated("a _b_ c", lambda _: "一<em>二</em>三") == "一<em>二</em>三"
    assert translated("a _b_ c", lambda _: "x<em> y </em>z") == "x _y_ z"


@pytest.mark.parametrize("model", [adding_syntax, mangling_tags])
def test_a_translation_never_changes_the_structure(model):
    body = SOURCE.split("---\n", 2)[2].replace("$a*b*c$", "").replace("_a_b", "")
    body = body.replace("]: a long note\n[^2]: another note", "]")  # unknown to this parser
    for seed in range(25):
        assert structure(translated(body, model(Random(seed)))) == structure(body), seed


def test_what_the_model_writes_is_what_the_reader_sees():
    model = adding_syntax(Random(0))
    for _ in range(200):
        text = " ".join(model("a b c").replace("\x01", " ").split())
        for source in ("x", "# x", "| x |\n|-|"):
            tokens = PARSER.parse(translated(source, lambda _, text=text: text))
            (inline,) = (token for token in tokens if token.type == "inline")
            assert [(each.type, each.content) for each in inline.children] == [("text", text)]


@pytest.mark.parametrize("text", ["Plain words", 'a: "b" #c \\', "no", "- a\n---\n"])
def test_front_matter_stays_valid(text):
    found = translated(
        "---\ntitle: a # mine\ndescription: >\n  b\ntags: [c]\n---\n", lambda _: text
    )
    expected = {"title": text.rstrip(), "description": text.rstrip(), "tags": ["c"]}
    found = {k: v.rstrip() if k != "tags" else v for k, v in yaml.safe_load(found[:-4]).items()}
    assert found == expected
    found = translated('+++\ntitle = "a"\n[b]\ntitle = "c"\n+++\n', lambda _: text)
    assert tomllib.loads(found[4:-4]) == {"title": text, "b": {"title": "c"}}


def test_the_examples_of_the_commonmark_specification_keep_their_structure():
    (file,) = samples("markdown/*.txt")
    examples = re.findall(r"`{32} example\n(.*?)^\.$", file.read_text("utf-8"), re.S | re.M)
    assert len(examples) > 600
    changed = 0
    for example in (each.replace("→", "\t") for each in examples):
        document = Markdown(example, "a.md")
        assert translated_by(document, copied) == example
        found = results(document, shouted)
        output = document.rewritten(found).decode()
        changed += output != example
        assert structure(output.lower()) == structure(example.lower()), example
    assert changed > 400


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\n\n" + ">" * 200 + " b", "line 3 nests over the limit of 40"),
        ("---\ntitle: a\nb: c: d\n---\n", "line 3 has front matter that is not YAML"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match=f"a.md, {message}"):
        Markdown(text, "a.md")
