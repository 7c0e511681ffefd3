import os
import stat
import threading

from llk_env.core.targets import check_writable
from llk_env.core.writing import whole_file, write_whole
from support import needs_unix


def test_two_writers_leave_one_whole_file(tmp_path):
    with whole_file(tmp_path / "a") as first, whole_file(tmp_path / "a") as second:
        for _ in range(3):
            first.write(b"1" * 10**4)
            second.write(b"2" * 10**5)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"1" * 3 * 10**4]


@needs_unix
def test_a_link_is_written_through_and_the_mode_is_kept(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_whole(tmp_path / "link", b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes() == b"new"
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o600


@needs_unix
def test_a_pipe_is_written_through(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    heard = []
    reader = threading.Thread(target=lambda: heard.append(pipe.read_bytes()), daemon=True)
    reader.start()
    check_writable(pipe)
    write_whole(pipe, b"new")
    reader.join(30)
    assert (heard, pipe.is_fifo()) == ([b"new"], True)


def test_a_long_name_and_a_file_system_without_modes(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(os, "chmod", refuse)
    for data in (b"old", b"new"):
        write_whole(tmp_path / ("猫" * 80), data)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_a_file_that_another_process_is_reading_is_replaced_once_it_is_free(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "in use")] * 3, os.replace

    def as_on_windows(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", as_on_windows)
    write_whole(tmp_path / "file", b"new")
    assert ((tmp_path / "file").read_bytes(), refusals) == (b"new", [])
