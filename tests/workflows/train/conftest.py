import signal

import pytest

import seqloom
from seqloom.engines.portable.search import CTranslate2Engine
from seqloom.modeling.engine_seqloom import TorchEngine
from seqloom.modeling.text.engine import Hypothesis
from tests.support.helpers import small_model_folder, word_pairs, write_pairs


@pytest.fixture(autouse=True)
def ctrl_c_is_not_ignored():
    """A shell starts a background job with SIGINT ignored, and `train` would leave it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def file(tmp_path):
    return write_pairs(tmp_path / "pairs.tsv", word_pairs(40))


@pytest.fixture(scope="session")
def job(tokenizer, tmp_path_factory):
    """The arguments of a quick run, with dropout and two batches in an epoch."""
    folder = tmp_path_factory.mktemp("job")
    return {
        "file": write_pairs(folder / "pairs.tsv", word_pairs(40)),
        "from_": small_model_folder(folder / "base", tokenizer, dropout=0.2),
        "batch_tokens": 120,
        "steps": 14,
    }


@pytest.fixture(scope="session")
def uninterrupted(job, tmp_path_factory):
    """The output folder of `job`, run to its end."""
    return seqloom.train(**job, output=tmp_path_factory.mktemp("uninterrupted")).output


@pytest.fixture
def stopped(job, tmp_path, after_step):
    """The output folder of `job`, stopped after step 4."""
    after_step(4, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        seqloom.train(**job, output=tmp_path / "m")
    return tmp_path / "m"


@pytest.fixture
def fitted(monkeypatch, tmp_path):
    """Runs `train` up to `fit`, and returns the arguments of that."""

    def stop(model, tokenizer, examples, validation, *_, monolingual):
        raise StopIteration(model, tokenizer, examples, validation, monolingual)

    def fitted(*files, **job):
        monkeypatch.setattr("seqloom.workflows.train.steps.fit", stop)
        with pytest.raises(StopIteration) as stopped:
            seqloom.train(*files, output=tmp_path / "m", **job)
        return stopped.value.args

    return fitted


@pytest.fixture
def searched(monkeypatch):
    """The sources that reach the model, each with the token that its output must start with."""
    found = []

    def search(self, sources, options):
        found.extend((ids, options.first_token) for ids in sources)
        return [(n, [Hypothesis([0, 2], True, 0.0)] * options.count) for n in range(len(sources))]

    for engine in (TorchEngine, CTranslate2Engine):
        monkeypatch.setattr(engine, "search", search)
    return found
