import gzip
import os

import pytest

from seqloom import InputError
from seqloom.common import text_files
from seqloom.common.text_files import decode_windows, read_content, read_lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_piped_line_is_answered_at_once(encoding):
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as stream, os.fdopen(writing, "wb", buffering=0) as pipe:
        windows = decode_windows(stream, "pipe", encoding)
        for line in ("a\rb", "Größe"):
            pipe.write(f"{line}\n".encode(encoding))
            assert next(windows) == [line]


@pytest.mark.parametrize("window", [1, 3, 1000])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("written", "named", "bad"),
    [
        ("utf-8", None, b"\xe4"),
        ("utf-8", "utf-8-sig", b"\xff"),
        ("utf-16-be", "utf-16", b"\xdc\x01"),
        ("utf-16-le", "utf-16", b"\x01\xdc"),
        ("gb18030", "gb18030", b"\xff"),
    ],
)
def test_bad_bytes_are_refused_with_their_line(
    tmp_path, monkeypatch, window, end, written, named, bad
):
    monkeypatch.setattr(text_files, "_WINDOW_BYTES", window)
    file, before = tmp_path / "a.txt", f"\ufeffGröße{end}书\ufffd{end}x".encode(written)
    file.write_bytes(before)
    assert read_lines(file, named) == ["Größe", "书\ufffd", "x"]
    for after in ("", f"y{end}z{end}"):
        file.write_bytes(before + bad + after.encode(written))
        with pytest.raises(InputError, match=r"a\.txt, line 3 is not"):
            read_lines(file, named)
        with pytest.raises(InputError, match=r"a\.txt, line 3 is not"):
            read_content(file, "a.txt", named)


def test_the_name_decides_whether_a_file_is_decompressed(tmp_path):
    (tmp_path / "a.GZ").write_bytes(gzip.compress(b"one\ntwo\n"))
    assert read_lines(tmp_path / "a.GZ") == ["one", "two"]
    (tmp_path / "b.gz").write_bytes(b"one\ntwo\n")
    with pytest.raises(InputError, match=r"b\.gz as gzip"):
        read_lines(tmp_path / "b.gz")
