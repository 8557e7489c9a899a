from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support.serving import Shouting, fake_model, serving


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts a server with stand-ins for the models: by default one from English to German."""
    monkeypatch.delenv("SEQLOOM_API_KEY", raising=False)
    default = fake_model(tmp_path / "en-de")
    Shouting.calls.clear()
    Shouting.gate.clear()
    with ExitStack() as stack:
        yield lambda *models, **options: stack.enter_context(
            serving(*models or [default], translator=Shouting, **options)
        )
        Shouting.gate.set()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Of a server that a module's tests share."""
    with serving(fake_model(tmp_path_factory.mktemp("m") / "en-de"), translator=Shouting) as client:
        yield client


@pytest.fixture
def background():
    """Runs a call in another thread, and returns its future."""
    with ThreadPoolExecutor(40) as threads:
        yield threads.submit
        Shouting.gate.set()
