"""Many archives as one table, and records by their position."""

import json
import os
import pickle

import pytest

from support import handmade
from support.package import USES_PACKAGE
from support.writables import blob, int32, records_of, text

pytestmark = USES_PACKAGE


def write(path, *keys):
    path.parent.mkdir(parents=True, exist_ok=True)
    return handmade.write(path, records_of(dict.fromkeys(keys, b"v")))


def test_a_list_is_read_in_its_order_from_any_directory(seqfs, monkeypatch, tmp_path):
    write(tmp_path / "x/_hidden/a.seq", "a")
    write(tmp_path / "x/tree/below/b.seq", "b")
    write(tmp_path / "y/[c].seq", "c")
    write(tmp_path / "y/c.seq", "other")
    handmade.write_map(tmp_path / "y/d.map", records_of({"d": b"v"}))
    monkeypatch.chdir(tmp_path / "x")
    db = seqfs.open(["../y/[c].seq", tmp_path / "x/tree", f"file://{tmp_path}/y/*.map", b"_hidden", "../y/d.map"])
    matched = seqfs.open("t*/*/*.seq")
    os.chdir("/")
    for each in db, pickle.loads(pickle.dumps(db)):
        assert list(each.keys()) == list("cbdad")
        assert [key for split in each.splits(3) for key, _ in split] == list("cbdad")
        assert each.get_all("d") == [b"v", b"v"]
    assert list(pickle.loads(pickle.dumps(matched))) == [("b", b"v")]
    assert list(seqfs.open(tmp_path.glob("y/*.map")).keys()) == ["d"]


def test_no_member_of_a_list_is_passed_over(seqfs, tmp_path):
    sound = write(tmp_path / "a.seq", "a")
    (tmp_path / "notes").write_text("plain text")
    handmade.write(tmp_path / "other.seq", [], value="Text")
    for name, error, message in [
        ("absent", FileNotFoundError, "absent"),
        ("*.absent", FileNotFoundError, "none matches"),
        ("notes", ValueError, "notes"),
        ("other.seq", ValueError, "same classes"),
    ]:
        with pytest.raises(error, match=message):
            seqfs.open([sound, tmp_path / name])
    with pytest.raises(ValueError, match="empty"):
        seqfs.open([])


@pytest.mark.parametrize("compress", ["none", "record", "block"])
def test_at_gives_the_record_at_each_position(compress, rng, seqfs, tmp_path):
    pairs = [(None, rng.randbytes(rng.choice([0, 10, 300, 9000]))) for _ in range(700)]
    with seqfs.create(tmp_path / "a.seq", key_class="NullWritable", compress=compress, codec=None) as out:
        for pair in pairs:
            out.add(*pair)
    with seqfs.create(tmp_path / "empty.seq", key_class="NullWritable"):
        pass
    small = [(b"", blob(b"%d" % number)) for number in range(900)]
    blocks = b"".join(handmade.block(small[at : at + 3]) for at in range(0, 900, 3))
    (tmp_path / "small.seq").write_bytes(handmade.header("NullWritable", mode="block") + blocks)
    pairs += [(None, b"%d" % number) for number in range(900)]
    db = seqfs.open(tmp_path, union=True)
    positions = rng.sample(range(-len(pairs), len(pairs)), 2 * len(pairs))
    assert [db.at(each) for each in positions] == [pairs[each] for each in positions]
    for outside in len(pairs), -len(pairs) - 1, 2**70:
        with pytest.raises(IndexError, match="has 1600 records"):
            db.at(outside)
    with pytest.raises(IndexError):
        seqfs.open(tmp_path / "empty.seq").at(0)


def test_a_worker_reads_only_the_record_that_it_wants(package, seqfs, tmp_path):
    path = handmade.write(tmp_path / "a.seq", [(text(str(each)), blob(bytes(100))) for each in range(50_000)])
    db = seqfs.open(path)
    assert len(db) == 50_000
    (tmp_path / "pickled").write_bytes(pickle.dumps(db))
    assert (tmp_path / "pickled").stat().st_size < path.stat().st_size / 100
    with path.open("ab") as file:
        file.write(handmade.record(text("later"), blob(b"")))
    script = """
        import pickle, sys
        def bytes_read():
            return int(open("/proc/self/io").read().split()[1])
        db = pickle.load(open(sys.argv[1], "rb"))
        before = bytes_read()
        print(db.at(33_333)[0], db.at(-1)[0], len(db), bytes_read() - before < 200_000)
    """
    assert package.run(script, tmp_path / "pickled") == "33333 49999 50000 True\n"


def test_at_says_why_it_cannot_reach_a_joined_file(seqfs, tmp_path):
    path = tmp_path / "joined.seq"
    with seqfs.create(tmp_path / "b.seq") as out:
        out.add("b", b"v")
    path.write_bytes(write(tmp_path / "a.seq", "a").read_bytes() + (tmp_path / "b.seq").read_bytes())
    db = seqfs.open(path)
    with pytest.warns(seqfs.ArchiveWarning):
        assert len(db) == 2
    assert db.at(0) == ("a", b"v")
    with pytest.raises(ValueError, match="joined"):
        db.at(1)


ROW = "id: int, name: Text, score: long"


def test_partitions_and_paths_are_columns(pyarrow, seqfs, tmp_path):
    top = tmp_path / "site=x"
    paths = [
        write(top / "day=A%2Fb%3d%E9%zz%/hour=07/000000_0", "a", "b"),
        write(top / "day=__HIVE_DEFAULT_PARTITION__/site=/a=b.seq", "c"),
        handmade.write_map(top / "plain/k%3Dv=é=1/a.map", records_of({"d": b"v"})),
    ]
    db = seqfs.open(top, partitions=True, with_path=True)
    expected = {
        "key": list("abcd"),
        "value": [b"v"] * 4,
        "site": ["x", "x", "", "x"],
        "day": ["A/b=é%zz%"] * 2 + [None] * 2,
        "hour": ["07", "07", None, None],
        "k=v": [None] * 3 + ["é=1"],
        "path": list(map(str, paths[:1] + paths)),
    }
    table = pyarrow.table(db)
    table.validate(full=True)
    assert list(table.to_pydict().items()) == list(expected.items())
    assert table.schema == db.schema
    assert pyarrow.concat_tables(map(pyarrow.table, pickle.loads(pickle.dumps(db.splits(5))))) == table
    assert pyarrow.table(seqfs.open(top / "day=A*", partitions=True))["hour"].to_pylist() == ["07", "07"]
    assert seqfs.open(top, with_path=True).schema.names == ["key", "value", "path"]


def test_a_partition_may_be_a_symlink(monkeypatch, pyarrow, seqfs, tmp_path):
    monkeypatch.chdir(write(tmp_path / "top/day=1/a.seq", "a").parents[1])
    os.symlink(write(tmp_path / "cold/b.seq", "b").parent, "day=2")
    for location, days in [
        (".", "12"),
        ("day=*", "12"),
        (["day=1", "day=2"], "12"),
        (["day=2/b.seq", "day=2/../top/day=1"], "21"),
        ("day=2/", "2"),
        ("./day=2//.", "2"),
        ("day=2/*.seq", "2"),
        (f"file://{tmp_path}/top/day=2/b.seq", "2"),
    ]:
        db = seqfs.open(location, partitions=True)
        for each in db, pickle.loads(pickle.dumps(db)):
            assert pyarrow.table(each)["day"].to_pylist() == list(days), location
    os.symlink("b.seq", "day=2/again.seq")
    with pytest.warns(seqfs.ArchiveWarning, match="again.seq: is a symlink to what is read in its own place"):
        assert len(seqfs.open("day=2", partitions=True)) == 1


def test_a_path_that_cannot_be_a_column_is_refused(pyarrow, seqfs, tmp_path):
    for name in "key", "value", "path":
        with pytest.raises(ValueError, match=f"two columns would be called '{name}'"):
            pyarrow.table(seqfs.open(write(tmp_path / f"{name}=1/a.seq", "a"), partitions=True, with_path=True))
    path = write(tmp_path / os.fsdecode(b"day=\xff/a.seq"), "a")
    with pytest.raises(pyarrow.ArrowException, match="not valid UTF-8"):
        pyarrow.table(seqfs.open(path, partitions=True))
    assert pyarrow.table(seqfs.open(path, partitions=True, errors="replace"))["day"].to_pylist() == ["\ufffd"]


@pytest.mark.parametrize("compress", ["none", "block"])
@pytest.mark.parametrize("schema", [ROW, f"optional({{{ROW}, tags: array(int, Text)}})"], ids=["flat", "nested"])
def test_columns_are_picked_and_the_others_not_decoded(compress, pyarrow, schema, seqfs, tmp_path):
    """The names are no valid text, which would fail the stream."""
    more = {} if schema == ROW else {"tags": ["t"]}
    rows = [{"id": each, "name": "\udcff", "score": -each} | more for each in range(3000)] + [None] * len(more)
    (tmp_path / "day=1").mkdir()
    with seqfs.create(tmp_path / "day=1/a.seq", value_schema=schema, compress=compress) as out:
        for row in rows:
            out.add("k", row)
    columns = ["score", *more, "id"]
    table = pyarrow.table(seqfs.open(tmp_path, columns=columns, partitions=True))
    table.validate(full=True)
    assert table.column_names == ["key", *columns, "day"]
    assert table.to_pylist() == [
        {"key": "k", "day": "1"} | {name: row and row[name] for name in columns} for row in rows
    ]


def test_a_field_that_is_not_picked_is_not_inflated(pyarrow, seqfs, tmp_path):
    value = blob("no gzip") + blob(blob("a")) + int32(7)
    path = handmade.write(tmp_path / "a.seq", [(text("k"), value)], value="a.B")
    schema = "page: CompressedString, inner: BytesWritable({page: bytes(int)}), n: int"
    picked = seqfs.open(path, value_schema=schema, columns=["n", "inner"])
    assert pyarrow.table(picked).to_pylist() == [{"key": "k", "n": 7, "inner": {"page": b"a"}}]
    with pytest.raises(pyarrow.ArrowException, match="field 'page'"):
        pyarrow.table(seqfs.open(path, value_schema=schema, columns=["page"]))


def test_a_picked_field_of_avros_may_share_its_type_with_another(pyarrow, seqfs, tmp_path):
    named = {"type": "record", "name": "N", "fields": [{"name": "s", "type": "string"}]}
    both = {"type": "record", "name": "R", "fields": [{"name": "a", "type": named}, {"name": "b", "type": "N"}]}
    path = handmade.write(tmp_path / "a.seq", [(text("k"), blob(b"\2x\2y"))])
    picked = seqfs.open(path, value_schema=f"avro({json.dumps(both)})", columns=["b"])
    assert pyarrow.table(picked)["b"].to_pylist() == [{"s": "y"}]


def test_a_field_called_key_takes_the_place_of_the_key(pyarrow, seqfs, tmp_path):
    with seqfs.create(tmp_path / "a.seq", value_schema="key: int, value: Text") as out:
        out.add("k", {"key": 1, "value": "v"})
    assert pyarrow.table(seqfs.open(tmp_path / "a.seq", columns=["value", "key"])).to_pylist() == [
        {"value": "v", "key": 1}
    ]
    for columns, message in (["vaule"], "no field 'vaule'\nthey have key, value"), (["key", "key"], "named twice"):
        with pytest.raises(ValueError, match=message):
            pyarrow.table(seqfs.open(tmp_path / "a.seq", columns=columns))
    with pytest.raises(ValueError, match="need a schema"):
        pyarrow.table(seqfs.open(write(tmp_path / "b.seq", "b"), columns="id"))


def test_columns_of_hives_rows_are_picked(pyarrow, seqfs, tmp_path):
    rows = [b"1\1\xff\1a\2b\x012", b"2", b"\\N\1x\1\\N\x013"]
    path = handmade.write(tmp_path / "a.seq", [(text(""), bytes([len(row)]) + row) for row in rows], value="Text")
    db = seqfs.open(
        path, value_schema="hive(id int, item string, tags array<string>, n int)", columns=["n", "tags", "id"]
    )
    expected = {"key": [""] * 3, "n": [2, None, 3], "tags": [["a", "b"], None, None], "id": [1, 2, None]}
    assert pyarrow.table(db).to_pydict() == expected
    assert db.at(2)[1]["item"] == "x"


@pytest.mark.parametrize(("schema", "contents"), [("@{}", "hive(id int)"), ("HIVE( @{} )", "id int")])
def test_a_schemas_file_is_found_from_any_directory(contents, monkeypatch, schema, seqfs, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.sql").write_text(contents)
    path = handmade.write(tmp_path / "a.seq", [(text(""), text("1"))], value="Text")
    (split,) = seqfs.open(path, value_schema=schema.format("a.sql")).splits(1)
    os.chdir("/")
    assert list(split) == [("", {"id": 1})]
