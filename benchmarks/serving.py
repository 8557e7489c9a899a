"""Measures `seqloom serve`: its throughput, the latency that it adds, and its memory.

    python benchmarks/serving.py MODEL SOURCES [--sentences 1000] [--rounds 2] [--requests 0]

SOURCES has a sentence on each line. The server runs in a process of its own, on a loopback port,
and each request has one sentence. The clients run on the same machine, and so they are kept light.
The two sides of each comparison take turns, so that a drift in the machine's speed cancels.
With --stand-in the server copies each text, which leaves only the cost of HTTP and the queue.
"""

import argparse
import json
import logging
import multiprocessing
import re
import selectors
import socket
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import psutil

import seqloom
from seqloom.common.text_files import read_lines
from seqloom.modeling.text.results import Translation
from seqloom.workflows.plain_lines import stream_lines

LENGTH = re.compile(rb"content-length: (\d+)")


class StandIn:
    def translate(self, texts: list[str], **_: Any) -> list[Translation]:
        return [Translation(text, confidence=1.0) for text in texts]


def run_server(model: str, port: int, stand_in: bool, options: dict[str, Any]) -> None:
    if stand_in:
        seqloom.Translator.translate = StandIn.translate
    seqloom.serve(model, port=port, api_key="benchmark", **options)


@contextmanager
def server(model: str, stand_in: bool, **options: Any) -> Iterator[tuple[int, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = model, port, stand_in, options
    process = multiprocessing.get_context("spawn").Process(target=run_server, args=arguments)
    process.start()
    try:
        while not psutil.Process(process.pid).net_connections():
            assert process.is_alive()
            time.sleep(0.2)
        yield port, psutil.Process(process.pid)
    finally:
        process.terminate()
        process.join()


def request(text: str) -> bytes:
    body = json.dumps({"q": text, "api_key": "benchmark"}).encode()
    head = "POST /translate HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def read_reply(connection: socket.socket) -> bytes:
    received = head = body = b""
    while not (length := LENGTH.search(head)) or len(body) < int(length[1]):
        more = connection.recv(2**16)
        assert more, "The server closed the connection."
        received += more
        head, _, body = received.partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 200"), body
    return body


def load(port: int, texts: Iterable[str], clients: int) -> dict[str, bytes]:
    """Each client sends its next sentence when it has the last one's reply."""
    waiting, replies = iter(texts), {}
    with selectors.DefaultSelector() as selector, ExitStack() as stack:

        def send_next(connection: socket.socket) -> None:
            if (text := next(waiting, None)) is not None:
                connection.sendall(request(text))
                selector.register(connection, selectors.EVENT_READ, text)

        for _ in range(clients):
            send_next(stack.enter_context(socket.create_connection(("127.0.0.1", port))))
        while selector.get_map():
            for key, _ in selector.select():
                replies[key.data] = read_reply(key.fileobj)
                selector.unregister(key.fileobj)
                send_next(key.fileobj)
    return replies


def seconds_in_turns(turn: int, *sides: Callable[[], object]) -> list[float]:
    """Each side's time. They run in the opposite order at every other turn."""
    seconds = {}
    for side in sides[:: -1 if turn % 2 else 1]:
        start = time.perf_counter()
        side()
        seconds[side] = time.perf_counter() - start
    return [seconds[side] for side in sides]


def throughput(translator: Any, port: int, texts: list[str], options: argparse.Namespace) -> None:
    """The file takes the way of `seqloom translate`, without the loading of the model."""
    search = dict.fromkeys(("seed", "source_language", "target_language", "n_best"))
    search |= {"beams": options.beams, "confidence": False}
    replies, rounds = {}, []
    with tempfile.TemporaryDirectory() as folder:
        sources, output = Path(folder, "sources.txt"), Path(folder, "output.txt")
        sources.write_text("\n".join(texts) + "\n", "utf-8")

        def from_file() -> None:
            list(stream_lines(translator, None, sources, None, output, None, search))

        def from_server() -> None:
            replies.update(load(port, texts, options.clients))

        for turn in range(options.rounds):
            output.unlink(missing_ok=True)
            rounds.append(seconds_in_turns(turn, from_file, from_server))
        lines = read_lines(output)
    served = (json.loads(replies[text])["translatedText"] for text in texts)
    same = sum(text == line for text, line in zip(served, lines, strict=True))
    of_file, of_server = (len(texts) / statistics.mean(side) for side in zip(*rounds, strict=True))
    shares = ", ".join(f"{file / server:.0%}" for file, server in rounds)
    print(f"| `translate` on a file | {of_file:,.0f} sentences a second |")
    print(f"| {options.clients} clients | {of_server:,.0f} sentences a second |")
    print(f"| their share of it | {of_server / of_file:.0%} (by rounds: {shares}) |")
    print(f"| translations that are the same | {same:,} of {len(texts):,} |", flush=True)


def latency(translator: Any, port: int, texts: list[str], beams: int | None) -> None:
    """The added time is the median of the sentences' differences."""

    def call(text: str) -> None:
        translator.translate([text], beams=beams)

    def ask(text: str) -> None:
        connection.sendall(request(text))
        read_reply(connection)

    with socket.create_connection(("127.0.0.1", port)) as connection:
        times = [
            seconds_in_turns(turn, partial(call, text), partial(ask, text))
            for turn, text in enumerate(texts)
        ]
    alone = statistics.median(direct for direct, _ in times)
    added = statistics.median(served - direct for direct, served in times)
    print(f"| a call of `Translator` | {1000 * alone:.1f} ms |")
    print(f"| what one client waits longer | {1000 * added:.1f} ms |", flush=True)


def memory(process: psutil.Process, port: int, texts: list[str], clients: int, count: int) -> None:
    """No text comes twice, so that anything that is kept for each would show."""
    numbered = (f"{text} ({number})" for number, text in enumerate(cycle(texts)))
    step, sizes, start = count // 5, [], sum(process.cpu_times()[:2])
    for _ in range(5):
        load(port, islice(numbered, step), clients)
        sizes.append(f"{process.memory_info().rss / 1e6:,.1f}")
    each = (sum(process.cpu_times()[:2]) - start) / (5 * step)
    print(f"| resident memory after each {step:,} requests | {', '.join(sizes)} MB |")
    print(f"| the server's CPU time for a request | {1000 * each:.2f} ms |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("sources", type=Path)
    parser.add_argument("--sentences", type=int, default=1000, help="for the throughput")
    parser.add_argument("--rounds", type=int, default=2, help="of those sentences; 0 skips them")
    parser.add_argument("--single", type=int, default=100, help="sentences for the latency")
    parser.add_argument("--requests", type=int, default=100_000, help="for the memory; 0 skips it")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--beams", type=int)
    parser.add_argument("--engine", default="auto")
    parser.add_argument(
        "--stand-in", action="store_true", help="measure the server without a model"
    )
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # the file's warnings would interrupt the table
    texts = read_lines(options.sources)[: options.sentences]
    engine, beams, clients = options.engine, options.beams, options.clients
    with server(options.model, options.stand_in, engine=engine, beams=beams) as (port, process):
        translator = (
            StandIn() if options.stand_in else seqloom.Translator(options.model, engine=engine)
        )
        translator.translate(texts, beams=beams)  # to warm up
        load(port, texts[: 2 * clients], clients)  # it answers once its model is loaded
        print("| | |\n|---|---|")
        if options.rounds and not options.stand_in:
            throughput(translator, port, texts, options)
        if options.single:
            latency(translator, port, texts[: options.single], beams)
        if options.requests:
            memory(process, port, texts, clients, options.requests)


if __name__ == "__main__":
    main()
