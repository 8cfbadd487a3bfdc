"""The main job: copy files in, and get them back through seqfs and through Hadoop."""

import os
import signal
from itertools import cycle
from pathlib import Path

import pytest

from support import LONG
from support.hadoop import CODECS, MODES, data_file
from support.program import mount_entry, run, seqfs
from support.trees import read_files, some_files, walk, write_files
from support.writables import blob, class_name, int32, records_of, text


@pytest.mark.big
def test_system_headers_come_back_the_same(mount, hadoop, archive, tmp_path, rng):
    top = Path("/usr/include" if LONG else "/usr/include/linux")
    more = write_files(tmp_path / "more", some_files(rng, 50))
    with mount(archive, "--create") as mnt:
        run("cp", "-rL", top, mnt)
    with mount(archive) as mnt:
        run("cp", "-r", more, mnt / "added")
    with mount(archive) as mnt:
        assert sorted(os.listdir(mnt)) == ["added", top.name]
        run("diff", "-r", top, mnt / top.name)
        run("diff", "-r", more, mnt / "added")

    headers = run("find", "-L", top.name, "-type", "f", "-print0", cwd=top.parent).stdout.split("\0")[:-1]
    files = {path: (top.parent / path).read_bytes() for path in headers}
    files |= {f"added/{path}": contents for path, contents in read_files(more).items()}
    hadoop.assert_holds(archive, records_of(files))


@pytest.mark.parametrize("mode", MODES)
def test_files_are_added_to_and_replaced_in_an_archive_of_hadoops(mount, hadoop, archive, rng, mode):
    files = some_files(rng, 300)
    hadoop.write(archive, records_of(files), mode=mode, metadata={"made by": "Hadoop"})
    header = hadoop.header(archive)
    for changes in ({"zz/last": b"after all"}, {"a": b"first", "d1/new": b""}, {"d0/s0/f00000": b"replaced"}):
        files |= changes
        with mount(archive) as mnt:
            write_files(mnt, changes)
            assert read_files(mnt) == files
        hadoop.assert_holds(archive, records_of(files))
        assert sorted(hadoop.scan_splits(archive, 60_000)) == sorted(records_of(files))
    assert hadoop.header(archive) == header
    assert mount.read(archive) == files


def test_new_records_are_saved_in_key_order(mount, hadoop, archive):
    files = {name: name.encode() for name in ["b", "é", "a/b", "a0", "a!", "B", "a" * 200]}
    mount.write(archive, files, "--create")
    assert hadoop.scan(archive) == records_of(files)


@pytest.mark.parametrize("way", ["sync", "unmount", "fusermount", "SIGTERM", "SIGINT"])
def test_each_way_to_finish_commits(mount, hadoop, archive, way):
    mnt = mount(archive, "--create")
    write_files(mnt, {"a/b": b"kept"})
    if way == "sync":
        mnt.sync()
    elif way == "unmount":
        seqfs("unmount", mnt)
    else:
        if way == "fusermount":
            run("fusermount3", "-u", mnt)
        else:
            mnt.signal(signal.Signals[way])
        assert mnt.wait() == 0
    hadoop.assert_holds(archive, records_of({"a/b": b"kept"}))
    assert mnt.is_mounted() == (way == "sync")


def test_keys_after_the_last_are_appended_in_place(mount, hadoop, archive, rng):
    data = data_file(hadoop.write(archive, records_of(some_files(rng, 200))))
    before, inode = data.read_bytes(), data.stat().st_ino
    mount.write(archive, {"zz": b"last"})
    assert data.stat().st_ino == inode
    assert data.read_bytes().startswith(before)
    assert hadoop.scan(archive)[-1] == (text("zz"), blob("last"))


def test_a_merge_keeps_the_order_of_a_sequence_file(mount, hadoop, tmp_path):
    records = [(text(name), blob(name)) for name in "zamb"]
    archive = hadoop.write(tmp_path / "a.seq", records)
    mount.write(archive, {"m": b"changed"})
    assert [pair for pair in hadoop.scan(archive) if pair[0] != text("m")] == [records[0], records[1], records[3]]


def test_hadoop_can_append_to_what_was_written(mount, hadoop, tmp_path):
    archive = mount.write(tmp_path / "a.seq", {"b": b"ours"}, "--create")
    hadoop.write(archive, records_of({"a": b"theirs"}), kind="append")
    assert hadoop.scan(archive) == [(text("b"), blob("ours")), (text("a"), blob("theirs"))]
    assert mount.read(archive) == {"a": b"theirs", "b": b"ours"}


@pytest.mark.parametrize("name", ["zz", "a"], ids=["new key", "overwrite"])
def test_no_stale_checksum_file_remains(mount, hadoop, archive, name):
    data = data_file(hadoop.write(archive, records_of({"a": b"old"})))
    assert data.with_name(f".{data.name}.crc").exists()
    mount.write(archive, {name: b"new"})
    # Hadoop checks every .crc file that it finds.
    hadoop.assert_holds(archive, records_of({"a": b"old", name: b"new"}))


def test_a_mount_without_edits_changes_nothing(mount, hadoop, archive, tmp_path, rng):
    def snapshot():
        times = {path: status.st_mtime_ns for path, status in walk(tmp_path) if path != archive.name}
        return times, read_files(tmp_path)

    hadoop.write(archive, records_of(some_files(rng, 20)))
    before = snapshot()
    with mount(archive) as mnt:
        read_files(mnt)
        mnt.sync()
    assert snapshot() == before


def test_a_new_archive_has_the_defaults_that_any_hadoop_reads(mount, hadoop, archive):
    assert mount.read(archive, "--create") == {}
    assert archive.is_dir() == (archive.suffix != ".seq")
    expected = {"key": class_name("Text"), "value": class_name("BytesWritable"), "mode": "RECORD"}
    assert hadoop.header(archive).items() >= (expected | {"codec": CODECS["zlib"]}).items()
    assert hadoop.scan(archive) == []


@pytest.mark.parametrize(
    "options",
    [
        "--create --format seq --compress block --codec gzip --level 9 --metadata a=b=c --value-class Text",
        "--create --format SEQ --compress BLOCK --codec GZip --metadata a=b=c --value-class tEXT",
        "-o create,format=seq,compress=block,codec=gzip,metadata=a=b=c,value-class=org.apache.hadoop.io.Text",
    ],
    ids=["long", "any case", "fstab"],
)
def test_options_shape_a_new_archive(mount, hadoop, tmp_path, options):
    archive = mount.write(tmp_path / "plain", {"a": b"b"}, *options.split())
    assert archive.is_file()
    expected = {"value": class_name("Text"), "mode": "BLOCK", "codec": CODECS["gzip"], "metadata": {"a": "b=c"}}
    assert hadoop.header(archive).items() >= expected.items()
    assert hadoop.scan(archive) == [(text("a"), text("b"))]


def test_create_keeps_an_existing_archive(mount, hadoop, archive):
    hadoop.write(archive, records_of({"a": b"old"}), mode="none")
    mount.write(archive, {"b": b"new"}, "--create", "--compress", "block")
    assert hadoop.header(archive)["mode"] == "NONE"
    hadoop.assert_holds(archive, records_of({"a": b"old", "b": b"new"}))


def test_the_mount_table_names_the_real_archive(mount, hadoop, tmp_path):
    archive = hadoop.write(tmp_path / "with space, and comma.seq", records_of({"a": b"old"}))
    (tmp_path / "link").symlink_to(archive.name)
    with mount("link", cwd=tmp_path) as mnt:
        entry = mount_entry(mnt.path)
        assert (entry.type, entry.source) == ("fuse.seqfs", str(archive))
        write_files(mnt, {"a": b"new"})
    assert (tmp_path / "link").is_symlink()
    hadoop.assert_holds(archive, records_of({"a": b"new"}))


def test_the_mount_point_may_cover_the_archive(mount, hadoop, archive, tmp_path):
    hadoop.write(archive, records_of({"a": b"old"}))
    with mount(archive, at=tmp_path) as mnt:
        write_files(mnt, {"a": b"new"})
    hadoop.assert_holds(archive, records_of({"a": b"new"}))


def test_other_commands_stay_out_of_a_mount_that_covers_its_archive(mount, tmp_path):
    (tmp_path / "covered").mkdir()
    with mount(tmp_path / "covered/a.map", "--create", at=tmp_path / "covered") as covering:
        other = mount(tmp_path / "b.map", "--create")
        covering.signal(signal.SIGSTOP)
        try:
            seqfs("unmount", other, timeout=60)
        finally:
            covering.signal(signal.SIGCONT)
        assert other.wait() == 0


def write_ten_records(mount, archive, *options):
    """Keys 10 down to 1. A sync after each keeps that order, which one commit would sort."""
    values = cycle([b"a,b,c,d,e,f,g", b"e,f,g,h,i,j,k", b"l,m,n,o,p,q,r,s", b"t,u,v,w,x,y,z"])
    pairs = list(zip(range(10, 0, -1), values, strict=False))
    with mount(archive, "--create", "--key-class", "IntWritable", "--value-class", "Text", *options) as mnt:
        for key, value in pairs:
            write_files(mnt, {str(key): value})
            mnt.sync()
    return [(int32(key), text(value)) for key, value in pairs]


@pytest.mark.parametrize(
    ("options", "size"), [("", 472), ("--codec bzip2", 740), ("--codec gzip", 589), ("--compress none", 349)]
)
def test_sequence_files_have_the_size_of_hadoops(mount, hadoop, tmp_path, options, size):
    archive = tmp_path / "a.seq"
    records = write_ten_records(mount, archive, *options.split())
    assert hadoop.scan(archive) == records
    assert archive.stat().st_size == size


def test_records_end_where_hadoops_do(mount, hadoop, tmp_path):
    archive = tmp_path / "a.seq"
    write_ten_records(mount, archive)
    assert hadoop.header(archive)["size"] == 128
    assert hadoop.positions(archive) == [162, 196, 232, 266, 300, 334, 370, 404, 438, 472]


def test_a_map_file_has_the_sizes_of_hadoops(mount, hadoop, tmp_path):
    archive = mount.write(tmp_path / "map", {"envymapKey": b"envymapvalue"}, "--create", "--value-class", "Text")
    assert [(archive / name).stat().st_size for name in ("data", "index")] == [161, 203]
    assert hadoop.text(archive / "index") == b"envymapKey\t121\n"
