"""Keys, hosts, origins, sizes, and what stays out of the log."""

import logging
import socket
from urllib.parse import urlsplit

import pytest

import seqloom
from seqloom.server.access import Access
from tests.support.serving import Shouting


def test_the_key_guards_every_route_that_takes_a_text(start, monkeypatch):
    monkeypatch.setenv("SEQLOOM_API_KEY", "sesame")
    client = start()
    paths = client.get("/openapi.json").json()["paths"]
    routes = [path.replace("{name}", "en-de") for path in paths if "post" in paths[path]]
    assert len(routes) == 9
    for route in routes:
        for key in ({}, {"api_key": ""}, {"api_key": "sesam"}, {"api_key": "sésame"}):
            reply = client.post(route, data={"q": "a", "s": "b", "inputs": "a"} | key)
            assert (reply.status_code, reply.json()["error"][:11]) == (403, "The API key")
    assert client.translate("a", api_key=["sesame"]).status_code == 403
    assert Shouting.calls == []
    assert client.text("a", api_key="sesame") == "A"
    assert client.upload("a.txt", "a", api_key="sesame").ok
    assert all(client.get(route).ok for route in ("/", "/health", "/languages"))


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "mt.example"])
def test_another_host_needs_a_key_or_a_flag(host):
    with pytest.raises(seqloom.InputError, match=r"other machines .* `allow_anyone=True`"):
        Access.checked(host)
    assert Access.checked(host, "sesame").key == "sesame"
    assert Access.checked(host, allow_anyone=True).key is None


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--api-key", ""], "--api-key must be"),
        (["--allow-corrections"], "Give --memory"),
        (["--allow-origin", "example.org"], "--allow-origin must be a site"),
        (["--allow-host", "https://example.org"], "--allow-host must be a name"),
        (["--max-queue", 0], "--max-queue must be 1 or more"),
        (["--port", 70000], "--port must be from 0 to 65535"),
        (["--memory", "absent.tsv"], "absent.tsv"),
        (["--memory-target", "de"], "Give --memory"),
        (["--port", 0], "is not a folder"),
        (["m"], "Two of the models are named"),
    ],
)
def test_a_mistake_is_one_line(cli, flags, words):
    status, _, err = cli("serve", "m", *flags)
    assert (status, err.count("\n")) == (1, 1)
    assert words in err


def test_a_port_in_use_is_named_before_a_model_loads(cli, client):
    _, _, err = cli("serve", "m", "--port", urlsplit(client.url).port)
    assert "in use. Choose another --port" in err


def test_a_server_without_a_key_answers_only_to_its_own_names(start):
    def status(client, host, route="/languages"):
        return client.get(route, headers={"Host": host}).status_code

    client = start(allow_host=["MT.example"])
    for host in ("localhost:80", "127.0.0.1", "[::1]:8000", "app.localhost", "mt.example:443"):
        assert status(client, host) == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example:80"):
        assert status(client, host) == 403
    assert status(client, "other.example", "/health") == 200
    assert status(start(api_key="sesame"), "other.example") == 200


def test_other_sites_are_refused_unless_they_are_listed(start):
    def post(origin):
        return client.post("/translate", data={"q": "a"}, headers={"Origin": origin})

    client = start(allow_origin=["https://app.example/"])
    for origin in ("https://other.example", "null", "http://127.0.0.1:1", "http://app.example"):
        assert post(origin).status_code == 403
    assert Shouting.calls == []
    assert post(client.url).ok
    reply = post("https://app.example")
    assert (reply.ok, reply.headers["Access-Control-Allow-Origin"]) == (True, "https://app.example")
    asked = {"Origin": "https://app.example", "Access-Control-Request-Method": "POST"}
    asked["Access-Control-Request-Headers"] = "authorization"
    assert client.options("/translate", headers=asked).ok


def test_what_is_too_large_is_refused(start):
    client = start(max_characters=50, max_upload_mb=1)
    assert client.text("😀" * 50) == "😀" * 50
    for reply, words in (
        (client.translate(["a" * 25, "a" * 26]), "51 characters, over the limit of 50"),
        (client.translate([""] * 1001), "1,001 texts"),
        (client.post("/", json={"inputs": "a" * 51}), "51 characters"),
        (client.translate(["a", "overlong"]), "Text 2 has 999 tokens"),
        (client.post("/translate", data=iter([b"q=" + b"a" * 70_000])), "50 characters of text"),
        (client.upload("a.txt", "a" * 1_000_001), "1,000,001 bytes"),
        (client.upload("a.txt", "a" * 1001), "1,001 characters"),
        (client.upload("a.txt", "\r\n" * 1001), "1,001 lines"),
    ):
        assert reply.status_code == 413
        assert words in reply.json()["error"]


def first_line_for(client, request):
    with socket.create_connection(("127.0.0.1", urlsplit(client.url).port), 10) as connection:
        connection.sendall(request)
        return connection.recv(100).partition(b"\r\n")[0].decode()


def test_a_body_is_not_awaited_if_it_is_too_long_or_stops(client, monkeypatch):
    head = b"POST /translate_file HTTP/1.1\r\nHost: localhost\r\nContent-Length: 30000000\r\n\r\n"
    assert " 413 " in first_line_for(client, head)
    monkeypatch.setattr("seqloom.server.guard.SILENT_SECONDS", 0.05)
    head = b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 30\r\n\r\nq="
    assert " 408 " in first_line_for(client, head)


def test_headers_have_a_limit(client):
    assert client.post("/translate", params={"q": "好" * 5000}).ok
    assert " 400 " in first_line_for(client, b"GET / HTTP/1.1\r\nX: " + b"a" * 70_000)


def test_no_text_and_no_key_is_logged(start, tmp_path, caplog, capfd):
    caplog.set_level(logging.INFO)
    client = start(api_key="secret", memory=tmp_path / "m.jsonl", allow_corrections=True)
    client.params = {"api_key": "secret"}
    assert client.post("/translate", params={"q": "an odd secret"}).ok
    assert client.post("/suggest", json={"q": "my secret", "s": "mein secret"}).ok
    assert "'an odd secret'" in client.upload("secret.txt", "an odd secret").json()["warnings"][0]
    assert client.upload("secret.md", "# secret x\n\n[a](#secret-x) odd").json()["warnings"]
    assert client.upload("secret.json", '{"secret').status_code == 400
    assert client.translate("secret crash").status_code == 500
    assert client.upload("a.txt", "secret crash", "/translate_document").text.count("failed") == 1
    logged = caplog.text + "".join(capfd.readouterr())
    assert "A request failed with RuntimeError" in logged
    assert "secret" not in logged
