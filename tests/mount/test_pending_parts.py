"""What is pending in an archive shows wherever the archive is part of something larger."""

import os

import pytest

from support import handmade
from support.program import seqfs
from support.trees import write_files
from support.writables import blob, text


def make(path, keys, label):
    path.parent.mkdir(parents=True, exist_ok=True)
    return handmade.write(path, [(text(key), blob(f"{label}{number};")) for number, key in enumerate(keys)])


def shown(*source):
    names = [name for name in seqfs("ls", "-R", *source).stdout.split() if name != "dir"]
    return names, seqfs("cat", *source, *names).stdout


def test_get_ls_and_cat_on_a_tree_show_pending_changes(mount, tmp_path):
    make(tmp_path / "may/a.seq", ["old", "gone"], "a")
    seqfs("import", "--tsv", "--value-class", "BytesWritable", "-", tmp_path / "b.map", input="from\t62\n")
    with mount(tmp_path / "may/a.seq") as first, mount(tmp_path / "b.map") as second:
        write_files(first, {"old": b"changed;", "new": b"added;"})
        (first / "gone").unlink()
        (second / "from").rename(second / "to")
        got = seqfs("get", tmp_path, "old", "new", "to")
        assert (got.stdout, got.stderr.count("unsaved")) == ("changed;added;b", 0)
        assert "no such key" in seqfs("get", tmp_path, "gone", status=1).stderr
        assert seqfs("ls", "--union", tmp_path).stdout == "new\nold\nto\n"
        assert seqfs("cat", tmp_path, "may/a.seq/old", "b.map/to").stdout == "changed;b"
        assert seqfs("text", "--union", tmp_path).stderr.count("unsaved changes") == 2


@pytest.mark.parametrize("target", ["../../real/a.seq", "{}/real/a.seq", "../../near"])
def test_a_symlink_in_a_tree_has_the_side_files_of_its_target(mount, tmp_path, target):
    real = make(tmp_path / "real/a.seq", ["old"], "a")
    top = tmp_path / "top"
    (top / "day=1").mkdir(parents=True)
    (tmp_path / "near").symlink_to("real/a.seq")
    link = top / "day=1/a-longer-name.seq"
    link.symlink_to(target.format(tmp_path))
    with mount(real) as mnt:
        write_files(mnt, {"new": b"added;"})
        (mnt / "old").chmod(0o604)
        assert seqfs("cat", top, "day=1/a-longer-name.seq/new").stdout == "added;"
        assert seqfs("cat", "--union", top, "new").stdout == "added;"
        for source in (top, link):
            listed = seqfs("text", "--with-path", source)
            assert listed.stdout.startswith(f"{link}\told\t")
            assert "unsaved changes" in listed.stderr
        assert "which the copy would lack" in seqfs("convert", top, tmp_path / "copy.seq", status=1).stderr
    assert seqfs("ls", "-l", top, "day=1/a-longer-name.seq/old").stdout.startswith("-rw----r--")
    assert seqfs("ls", "--union", top).stdout == "new\nold\n"


def test_a_tree_of_links_into_a_store_keeps_its_side_files(tmp_path):
    write_files(tmp_path / "source", {"file": b"contents"})
    (tmp_path / "source/file").chmod(0o604)
    (tmp_path / "top").mkdir()
    seqfs("pack", tmp_path / "source", tmp_path / "top/a.seq")
    for number, each in enumerate(list((tmp_path / "top").iterdir())):
        each.symlink_to(each.rename(tmp_path / f"object{number}"))
    assert seqfs("ls", "-l", tmp_path / "top", "a.seq/file").stdout.startswith("-rw----r--")


@pytest.mark.parametrize("options", [["--union"], []], ids=["union", "job"])
@pytest.mark.parametrize("trial", range(4))
def test_pending_changes_show_as_their_commits_leave_them(mount, tmp_path, rng, options, trial):
    keys = ["a", "b", "c", "dir/d"]
    parts = [make(tmp_path / f"part-0000{number}", rng.choices(keys, k=7), f"{number}.") for number in range(4)]
    mounts = [mount(each) for each in rng.sample(parts, 3)]
    for mnt in mounts:
        (mnt / "dir").mkdir(exist_ok=True)
        for step in range(8):
            names = sorted(str(each.relative_to(mnt)) for each in mnt.path.rglob("*") if each.is_file())
            action = rng.choice(["remove", "rename", "write", "write", "sync"]) if names else "write"
            if action == "remove":
                os.unlink(mnt / rng.choice(names))
            elif action == "rename":
                os.rename(mnt / rng.choice(names), mnt / rng.choice(keys))
            elif action == "write":
                (mnt / rng.choice(keys + names)).write_text(f"{trial}new{step};")
            else:
                mnt.sync()
    pending = shown(*options, tmp_path)
    for mnt in mounts:
        mnt.unmount()
    assert pending == shown(*options, tmp_path)


def test_changes_that_were_made_in_different_views_are_not_mixed(mount, tmp_path):
    with mount(make(tmp_path / "a", "k", "")) as plain, mount(make(tmp_path / "b", "k", ""), "--values", "raw") as raw:
        write_files(plain, {"k": b"x"})
        write_files(raw, {"k": b"\0\0\0\1y"})
        assert "other view options" in seqfs("get", tmp_path, "k", status=1).stderr
    assert seqfs("get", tmp_path, "k").stdout == "xy"
