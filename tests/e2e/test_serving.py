"""`seqloom serve` as processes that are ended by signals."""

import signal
import socket
from urllib.parse import urlsplit

from tests.support.serving import server_process, wait_until


def is_listening(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def test_a_correction_survives_a_kill_and_sigterm_finishes_what_was_accepted(
    trained, tmp_path, monkeypatch
):
    arguments = trained.output, "--memory", tmp_path / "memory.jsonl", "--allow-corrections"
    with server_process(*arguments) as (process, client):
        assert client.text("big dog") == "Hund groß"
        assert client.post("/suggest", json={"q": "big dog", "s": "Dogge"}).ok
        process.kill()

    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with server_process(*arguments) as (process, client):
        assert client.post("/translate", params={"q": "big dog"}).json()["origin"] == "memory"
        # The process imports this format only now, and its warning must not reach the log.
        warnings = client.upload("a.md", "# big dog\n\n[cat](#big-dog)").json()["warnings"]
        assert any("#big-dog" in warning for warning in warnings)
        address = "127.0.0.1", urlsplit(client.url).port
        with socket.create_connection(address, 60) as connection:
            head = "POST /translate HTTP/1.1\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n"
            connection.sendall(head.encode())
            assert b" 100 " in connection.recv(100)
            process.terminate()
            wait_until(lambda: not is_listening(address))
            connection.sendall(b"q=cat+dog")
            assert b'"translatedText":"Hund Katze"' in connection.makefile("rb").read()
        assert process.wait(60) == 128 + signal.SIGTERM
        assert process.stderr.read() == "seqloom: terminated.\n"
    assert not list(temporary.glob("seqloom-*"))
