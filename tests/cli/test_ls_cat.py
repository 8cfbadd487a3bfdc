"""seqfs ls and seqfs cat."""

import os
import re

import pytest

from support import PROGRAM, handmade
from support.program import run, seqfs
from support.trees import write_files
from support.writables import records_of

FILES = {"a/b/c": b"1", "a/d": b"22", "e\nf": b"333", "/rooted": b"4"}


@pytest.fixture
def small(tmp_path):
    return handmade.write(tmp_path / "a.seq", records_of(FILES))


def test_ls_shows_a_directory_a_file_or_everything(small):
    assert seqfs("ls", small, "a").stdout == "b\nd\n"
    assert seqfs("ls", small, "a/d").stdout == "a/d\n"
    assert seqfs("ls", "-R0", small).stdout.split("\0") == ["%%", "%%/rooted", "a", "a/b", "a/b/c", "a/d", "e\nf", ""]


def test_cat_goes_on_after_a_path_that_fails(small):
    result = seqfs("cat", small, "a/d", "absent", "a", "/a/b/../b/c", "/rooted", status=1)
    assert result.stdout == "221"
    assert "absent: no such file" in result.stderr
    assert "a: is a directory" in result.stderr
    assert "%%/rooted" in result.stderr


def test_links_attributes_and_unsaved_changes_are_seen(mount, archive, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    with mount(archive, "--create") as mnt:
        write_files(mnt, {"a/b/file": b"contents"})
        links = {"dir": "a/b", "a/up": "../dir/file", "loop": "loop", "out": "../x", "absolute": "/a/b/file"}
        for name, target in links.items():
            (mnt / name).symlink_to(target)
        (mnt / "a/b/file").chmod(0o4641)
        os.utime(mnt / "a/b/file", (0, 86400))
        assert seqfs("cat", archive, "a/up", "dir/../b/file").stdout == "contents" * 2
    owner = [str(os.getuid()), str(os.getgid())]
    assert seqfs("ls", "-l", archive, "dir/").stdout.split() == [
        "-rwSr----x",
        *owner,
        "8",
        "1970-01-02",
        "00:00",
        "file",
    ]
    assert seqfs("ls", "-l", archive, "dir").stdout.endswith(" dir -> a/b\n")
    for name, why in {"loop": "too many levels", "out": "outside", "absolute": "outside"}.items():
        assert why in seqfs("cat", archive, name, status=1).stderr


def test_each_file_shows_its_own_time(tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    minutes = dict(zip("abcde", (0, 0, 7, 7, 0), strict=True))
    write_files(tmp_path / "source", dict.fromkeys(minutes, b""))
    for name, minute in minutes.items():
        os.utime(tmp_path / "source" / name, (0, 60 * minute))
    seqfs("pack", tmp_path / "source", tmp_path / "a.map")
    shown = [line.split()[-3:] for line in seqfs("ls", "-l", tmp_path / "a.map").stdout.splitlines()]
    assert shown == [["1970-01-01", f"00:{minute:02}", name] for name, minute in minutes.items()]


def test_cat_reads_little_of_a_large_map_file(hadoop, tmp_path):
    archive = hadoop.generate(tmp_path / "a.map", 300_000)
    said = run("sh", "-c", '"$@" && cat /proc/$$/io', "sh", PROGRAM, "cat", archive, "123456").stdout
    assert said.startswith("value 123456")
    assert int(re.search(r"rchar: (\d+)", said)[1]) < (archive / "data").stat().st_size / 10


def test_ls_of_a_torn_archive_lists_the_rest(small):
    os.truncate(small, small.stat().st_size - 1)
    result = seqfs("ls", small, status=3)
    assert result.stdout == "%%\na\n"
    assert "cut off" in result.stderr
