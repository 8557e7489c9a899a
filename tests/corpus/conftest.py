import gzip

import pytest

from tests.support.pair_files import texts


@pytest.fixture
def save(tmp_path):
    def save(name, contents):
        contents = contents if isinstance(contents, bytes) else contents.encode()
        (tmp_path / name).write_bytes(gzip.compress(contents) if name.endswith("gz") else contents)
        return tmp_path / name

    return save


@pytest.fixture
def read(save):
    return lambda name, contents, **options: texts(save(name, contents), **options)
