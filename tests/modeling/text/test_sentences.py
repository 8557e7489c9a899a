from itertools import pairwise

import pytest

from seqloom.modeling.text.sentences import sentence_gaps


def sentences(text):
    gaps = [(0, 0), *sentence_gaps(text), (len(text), len(text))]
    return [text[start:end] for (_, start), (end, _) in pairwise(gaps)]


@pytest.mark.parametrize(
    "marked",
    [
        "One. |Two!  |Three? |4 is next.",
        "Dr. J. R. Smith paid $3.50 on Jan. 5, e.g. at No. 10. |He left.",
        "He said no. |She was 45. |So was I. |Tom's. |Done.",
        "The U.S. Senate met at 1 p.m. |However, few came.",
        '"Why?" she asked. |"Go home." |(He went.) |Well... maybe.',
        "Am 3. Oktober kam z. B. Prof. Klein. |„Gut.“ |Sie ging.",
        "« Oui ? » |Non. |¿Qué? |¡Sí!",
        "a dog runs . |a cat sleeps. |why? |no idea",
        "Cats, dogs etc. are everywhere. |they come and go.",
        "你好。|你好吗？！|他说：“好。”|我走了!|再见。",
        "「行く。」と言った。|はい。",
        "यह घर है। |वह कौन है? |لماذا؟ |لا أعرف.",
        "Version 1.2.3 is at example.org now",
    ],
)
def test_sentences_end_where_a_reader_would_say(marked):
    assert sentences(marked.replace("|", "")) == [part.strip() for part in marked.split("|")]
