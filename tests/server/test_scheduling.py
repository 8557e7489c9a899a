"""Shared batches, turns for long requests, and the limits of the queue."""

import asyncio
import json
import random
import re
from contextlib import closing
from http.client import HTTPConnection

import pytest

from seqloom.server.batching import Search
from seqloom.server.errors import Busy
from seqloom.server.limits import Limits
from seqloom.server.models import Model
from seqloom.server.pairs import Pairs
from seqloom.server.scheduler import Scheduler
from seqloom.translator import TextError
from tests.support.serving import Client, Shouting, fake_model, wait_until


def sentences(count, word):
    return [f"Sentence {number} must {word} here." for number in range(count)]


@pytest.fixture
def together(tmp_path, monkeypatch):
    """Gives requests to a scheduler at the same moment, and returns their results or errors."""
    monkeypatch.setattr("seqloom.server.models.Translator", Shouting)
    Shouting.calls.clear()
    model = Model(fake_model(tmp_path / "m"), "m")
    scheduler, (pair,) = Scheduler([model], Limits()), Pairs([model]).listed

    async def gather(requests):
        calls = (scheduler.translate(Search(pair, n_best=n), texts) for texts, n in requests)
        return await asyncio.gather(*calls, return_exceptions=True)

    yield lambda requests: asyncio.run(gather(requests))
    scheduler.close()


def test_concurrent_requests_share_batches(together):
    found = together([([f"text {number}"], None) for number in range(32)])
    assert [result.text for (result,) in found] == [f"TEXT {number}" for number in range(32)]
    assert len(Shouting.calls) <= 3


def test_no_request_changes_anothers_result(together):
    rng, requests = random.Random(0), []
    for number in range(200):
        count = rng.choice([0, 1, 1, 2, 5, 150])
        texts = [f"text {number} {'a' * rng.randrange(9)} {row}" for row in range(count)]
        if texts and rng.random() < 0.2:
            texts[rng.randrange(count)] = rng.choice(["overlong", "crash"])
        requests.append((texts, rng.choice([None, None, 3])))
    for (texts, n_best), found in zip(requests, together(requests), strict=True):
        if "overlong" in texts:
            assert isinstance(found, TextError)
            assert found.index == texts.index("overlong")
        elif "crash" in texts:
            assert isinstance(found, RuntimeError)
        else:
            assert [result.text for result in found] == [text.upper() for text in texts]
            assert all(len(result.alternatives) == (n_best or 1) - 1 for result in found)


def test_long_requests_take_turns(together):
    together([(["\n".join(sentences(3000, "drag"))], None), (sentences(60, "hurry"), None)])
    last = {word: n for n, call in enumerate(Shouting.calls) for word in " ".join(call).split()}
    assert last["hurry"] < last["drag"]


def test_short_requests_pass_a_document(start, background):
    client = start()
    document = background(Client(client.url).upload, "a.txt", "\n".join(sentences(500, "wait")))
    wait_until(lambda: Shouting.calls)
    assert client.text("quick") == "QUICK"
    assert not document.done()
    assert len(Shouting.calls[0]) < 100  # so the engine's own queue stays short too
    Shouting.gate.set()
    assert document.result().status_code == 200


def test_a_long_text_has_the_warnings_and_alternatives_of_its_lines(client):
    text = "\n".join(sentences(300, "go")) + "\n\nIt is odd."
    reply = client.translate(text, alternatives=1).json()
    assert reply["translatedText"] == text.upper()
    assert reply["alternatives"] == [re.sub(r"(\.\n*)", r"\g<1>2", text.upper())]
    assert (reply["confidence"], reply["doubtful"]) == (0.9, True)
    assert [warning["items"] for warning in reply["warnings"]] == [["It is odd."]]
    error = client.translate(["a", f"{text}\r\noverlong"]).json()["error"]
    assert error.startswith("Text 2 in line 303 has 999 tokens")


def test_a_request_whose_client_left_is_given_up(start):
    client = start(max_queue=1)
    with closing(HTTPConnection(client.url.removeprefix("http://"))) as connection:
        connection.request("POST", "/translate", json.dumps({"q": sentences(900, "wait")}))
        wait_until(lambda: Shouting.calls)
    wait_until(lambda: client.translate("next").ok)
    Shouting.gate.set()
    assert client.text(sentences(60, "go"))
    assert sum("wait" in call[0] for call in Shouting.calls) == 1


def test_a_full_queue_is_refused_at_once_and_recovers(start, background):
    client = start(max_queue=1)
    first = background(Client(client.url).text, "wait")
    wait_until(lambda: Shouting.calls)
    reply = client.translate("more")
    assert (reply.status_code, reply.headers["Retry-After"]) == (429, "1")
    Shouting.gate.set()
    assert (first.result(), client.text("more")) == ("WAIT", "MORE")


def test_long_requests_cannot_fill_the_queue():
    scheduler = Scheduler([], Limits(max_characters=100))
    with scheduler.admit(["a" * 2000]):
        with pytest.raises(Busy), scheduler.admit(["a" * 1001]):
            pass
        with scheduler.admit(["short"]):
            pass
