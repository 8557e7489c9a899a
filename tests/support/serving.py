"""Servers on a loopback port, in a thread or a process, and a stand-in for their translators."""

import copy
import json
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import requests

from seqloom.corpus.direction import Direction
from seqloom.modeling.text.results import Translation, TranslationWarning
from seqloom.modeling.text.tokens import BadText
from seqloom.server import command, models
from seqloom.translator import TextError


class Shouting:
    """A translator that writes in capitals. A few words make it behave otherwise.

    `calls` has the texts of every call. One with the word "wait" lasts until `gate` is set.
    """

    calls, gate, has_many_languages = [], threading.Event(), False

    def __init__(self, model, glossary=None, **_):
        self.config = json.loads((Path(model) / "config.json").read_text())
        self.directions = [Direction(*sides) for sides in self.config.get("listed", [])]
        self.terms, self.memory = glossary or {}, None

    def output_language(self):
        return self.config["target_language"]

    def validate(self, texts, **languages):
        pass

    def with_memory(self, memory):
        other = copy.copy(self)
        other.memory = memory
        return other

    def translate(self, texts, *, target_language, n_best, **_):
        self.calls.append(texts)
        for index, text in enumerate(texts):
            if "overlong" in text:
                raise TextError(index, BadText("has 999 tokens, over the limit of 512."))
            if "crash" in text:
                raise RuntimeError(f"Can't handle {text}")
            if "wait" in text:
                assert self.gate.wait(30)
        return [self._result(text, target_language, n_best or 1) for text in texts]

    def _result(self, text, language, count):
        if self.memory and (approved := self.memory.approved(text)):
            return Translation(approved[0], origin="memory", confidence=1.0, match=approved[1])
        written = self.terms.get(text) or self.config["mark"] + text.upper()
        written += f" ({language})" if self.directions else ""
        warnings = (TranslationWarning.of("omission", [text]),) if "odd" in text else ()
        return Translation(
            written,
            warnings,
            confidence=0.9 if self.config["knows"] in text else 0.2,
            doubtful=bool(warnings),
            match=self.memory.nearest(text, 0.5) if self.memory else None,
            alternatives=tuple(Translation(f"{written}{n}") for n in range(2, count + 1)),
        )


def fake_model(folder, source="en", target="de", mark="", knows="", **config):
    """Its translations start with `mark`, and it is sure of the texts that contain `knows`."""
    folder.mkdir(parents=True)
    config = {
        "model_type": "seqloom",
        "split_sentences": True,
        "mark": mark,
        "knows": knows,
    } | config
    languages = {"source_language": source, "target_language": target}
    (folder / "config.json").write_text(json.dumps(languages | config))
    return folder


class Client(requests.Session):
    def __init__(self, url):
        super().__init__()
        self.url, self.trust_env = url, False

    def request(self, method, url, **options):
        return super().request(method, self.url + url, **{"timeout": 60} | options)

    def translate(self, q, **fields):
        return self.post("/translate", json={"q": q} | fields)

    def text(self, q, **fields):
        reply = self.translate(q, **fields)
        assert reply.status_code == 200, reply.text
        return reply.json()["translatedText"]

    def upload(self, name, content, route="/translate_file", **fields):
        return self.post(route, files={"file": (name, content)}, data=fields)


def wait_until(condition, seconds=60):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.002)


@contextmanager
def serving(*folders, translator=models.Translator, **options):
    """Runs `serve` in a thread, and yields a client."""
    servers, make_server = [], command.http_server

    def http_server(app):
        servers.append(make_server(app))
        return servers[0]

    with ThreadPoolExecutor(1) as thread:
        with (
            mock.patch.object(models, "Translator", translator),
            mock.patch.object(command, "http_server", http_server),
        ):
            run = thread.submit(command.serve, *folders, port=0, **options)
            wait_until(lambda: (servers and servers[0].started) or (run.done() and run.result()))
        port = servers[0].servers[0].sockets[0].getsockname()[1]
        try:
            with Client(f"http://127.0.0.1:{port}") as client:
                yield client
        finally:
            servers[0].should_exit = True
            run.result()


@contextmanager
def server_process(*arguments):
    """Runs `seqloom serve`, and yields the process and a client."""
    line = [sys.executable, "-m", "seqloom", "serve", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            said = ""
            while not (found := re.search(r"Serving on (http://127\.0\.0\.1:\d+)\n", said)):
                said += (more := process.stderr.readline())
                assert more, said
            with Client(found[1]) as client:
                yield process, client
        finally:
            process.kill()
