"""How every command reads text and writes its outputs."""

import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gopoo_env import _files
from gopoo_env._files import check_writable, is_scratch, read_text, replacing, write_atomically

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs links, pipes or modes")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")],
)
@pytest.mark.parametrize("text", ["", "a", "一号 💩\n\nb\u2028c\x0c\n"])
def test_text_reads_the_same_however_it_was_saved(text, mark, encoding, ending, tmp_path):
    (tmp_path / "file").write_bytes((mark + text.replace("\n", ending)).encode(encoding))
    assert read_text(tmp_path / "file", 100, "recipe") == text


@pytest.mark.parametrize("data", ["café".encode("cp1252"), "ab".encode("utf-16")[:-1]])
def test_other_bytes_are_refused(data, tmp_path):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(ValueError, match="save it as UTF-8"):
        read_text(tmp_path / "file", 100, "recipe")


@posix_only
def test_a_link_stays_a_link_and_its_file_keeps_its_mode(tmp_path):
    link, kept = tmp_path / "link.txt", tmp_path / "kept"
    link.symlink_to(kept.name)
    write_atomically(link, "first")
    kept.chmod(0o600)
    write_atomically(link, "second")
    assert link.is_symlink() and kept.read_text() == "second"
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600


@posix_only
def test_a_pipe_is_written_through(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as reader:
        received = reader.submit(pipe.read_text)
        write_atomically(pipe, "games")
    assert received.result() == "games" and pipe.is_fifo()


@posix_only
def test_a_file_that_the_shell_opened_is_added_to(tmp_path):
    with open(tmp_path / "log", "a") as log:
        print("before", file=log, flush=True)
        write_atomically(f"/dev/fd/{log.fileno()}", "games\n")
        print("after", file=log)
    assert (tmp_path / "log").read_text() == "before\ngames\nafter\n"


def test_a_failed_write_changes_nothing(tmp_path):
    path = tmp_path / ("n" * 250)
    path.write_text("whole")
    with pytest.raises(KeyboardInterrupt), replacing(path) as scratch:
        scratch.write_text("half")
        assert is_scratch(scratch) and not is_scratch(path)
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["whole"]


def test_a_bad_output_is_known_before_the_work(tmp_path):
    check_writable(tmp_path / "new/folder/file")
    assert not list(tmp_path.iterdir())
    (tmp_path / "file").touch()
    for path in (tmp_path, tmp_path / "file/inside"):
        with pytest.raises(ValueError, match="cannot write the file"):
            check_writable(path)


def test_on_windows_a_file_that_is_open_elsewhere_is_waited_for(tmp_path, monkeypatch):
    in_use, replace = PermissionError(13, "Access is denied"), os.replace
    in_use.winerror = 5
    refusals = [in_use] * 3

    def replace_as_on_windows(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_as_on_windows)
    write_atomically(tmp_path / "file", "new")
    monkeypatch.setattr(_files, "PATIENCE_SECONDS", 0)
    refusals.append(in_use)
    with pytest.raises(PermissionError):
        write_atomically(tmp_path / "file", "newer")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new"]
