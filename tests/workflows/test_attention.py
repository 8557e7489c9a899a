import base64
import html
import json
import random
import re

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import seqloom
from seqloom.attention_page.maps import attention_maps
from seqloom.attention_page.pieces import readable_pieces
from seqloom.hub.loading import load_checkpoint
from tests.support.helpers import random_model

MARKUP = "big </script><script>document.body.remove()</script> <img src=x> $data &amp; <!-- dog"


def data_of(page):
    return json.loads(re.search(r'"application/json">(.*?)</script>', page, re.DOTALL)[1])


def test_pieces_are_whole_characters_and_join_to_the_text(tokenizer):
    rng = random.Random(0)
    for _ in range(200):
        text = "".join(rng.choices([*"它书。ßé😀ก\n\ufffd ", " dog", "Katze", "</s>"], k=6))
        ids = tokenizer(text).input_ids
        *pieces, end = readable_pieces(tokenizer, ids)
        assert "".join(piece.text for piece in pieces) == text
        assert [at for piece in (*pieces, end) for at in piece.positions] == list(range(len(ids)))
        for piece in pieces[1:]:  # decoding takes a first space for the one that encoding adds
            assert tokenizer.decode([ids[at] for at in piece.positions]) == piece.text.removeprefix(
                " "
            )
        assert end.marker
    pieces = readable_pieces(tokenizer, tokenizer("因为它ते👩\u200d💻").input_ids)
    assert [piece.text for piece in pieces] == ["因", "为", "它", "ते", "👩\u200d💻", "end"]


def test_the_bytes_of_a_character_share_one_row_and_one_column(tokenizer):
    model, ids = random_model(vocab_size=len(tokenizer)), tokenizer("它 dog").input_ids
    maps = attention_maps(model, tokenizer, ids, [0, *ids])
    raw = model.encoder(torch.tensor([ids]), output_attentions=True).attentions[1][0]
    assert len(ids) == 6  # the added space, three bytes, " dog" and the end
    assert_close(maps["encoder"].weights[1, :, 0, 0], raw[:, :4, :4].sum(-1).mean(-1))
    for found in maps.values():
        assert found.weights.shape[2:] == (len(found.queries), len(found.keys))
        assert_close(found.weights.sum(-1), torch.ones(found.weights.shape[:3]))
    assert [piece.text for piece in maps["decoder"].keys] == ["start", "它", " dog"]


def test_the_page_holds_the_models_weights(trained, cli, tmp_path):
    status, out, _ = cli("attention", trained.output, "big dog", "--output", tmp_path / "a.html")
    assert (status, out) == (0, "Hund groß\n")
    model, tokenizer = load_checkpoint(trained.output)
    batch = tokenizer("big dog", text_target="Hund groß", return_tensors="pt")
    output = model(**batch, output_attentions=True)
    data = data_of((tmp_path / "a.html").read_text("utf-8"))
    for kind in ("cross", "encoder", "decoder"):
        levels = np.frombuffer(base64.b64decode(data[kind]["weights"]), "<u2")
        expected = torch.cat(output[f"{kind}_attentions"]).flatten()
        assert_close(torch.tensor(levels / 65_535).float(), expected, atol=1e-4, rtol=0)


def test_users_text_stays_text_and_a_notebook_gets_the_same_page(trained):
    page = seqloom.attention(trained.output, MARKUP)
    assert re.findall("<script|<img|<!--", page.html) == ["<script"] * 2
    assert "".join(piece["text"] for piece in data_of(page.html)["cross"]["keys"][:-1]) == MARKUP
    assert not re.search(r"https?:|url\(", page.html)
    assert (
        html.unescape(re.match('<iframe srcdoc="(.*?)"', page._repr_html_(), re.S)[1]) == page.html
    )


@pytest.mark.parametrize(("text", "message"), [(" ", "empty"), ("dog " * 300, "limit of 256")])
def test_a_text_that_cannot_be_shown_is_refused(trained, tmp_path, text, message):
    with pytest.raises(seqloom.InputError, match=message):
        seqloom.attention(trained.output, text, output=tmp_path / "a.html")
    assert not list(tmp_path.iterdir())
