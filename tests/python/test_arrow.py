"""Archives as Arrow streams. test_reading.py has the types of the classes."""

import ctypes
import pickle

import pytest

from support import CHECKOUT, handmade
from support.package import USES_PACKAGE
from support.writables import blob, int32, int64, text

pytestmark = USES_PACKAGE


def test_consumers_take_many_batches_and_splits(package, seqfs, tmp_path):
    with seqfs.create(tmp_path / "a.seq", key_class="IntWritable", value_class="Text", compress="none") as out:
        for number in range(70_000):
            out.add(number, str(number))
    script = """
        import sys, seqfs, duckdb, polars, pyarrow
        db = seqfs.open(sys.argv[1])
        expected = {"key": list(range(70_000)), "value": list(map(str, range(70_000)))}
        table = pyarrow.table(db)
        assert table.to_pydict() == expected
        assert polars.DataFrame(db).to_dict(as_series=False) == expected
        assert duckdb.sql("select * from db").fetchall() == list(db)
        assert pyarrow.concat_tables(map(pyarrow.table, db.splits(3))) == table
        assert polars.DataFrame(db.splits(1)[0]).to_dict(as_series=False) == expected
        print(table["key"].num_chunks)
    """
    assert 2 <= int(package.run(script, tmp_path / "a.seq")) <= 4


def test_a_stream_takes_bounded_memory_and_outlives_its_archive(package, seqfs, tmp_path):
    with seqfs.create(tmp_path / "a.seq", codec="lz4") as out:
        for number in range(4000):
            out.add(str(number), bytes(100_000))
    script = """
        import re, sys, seqfs, pyarrow
        def peak():
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) >> 10
        with seqfs.open(sys.argv[1]) as db:
            db.__arrow_c_stream__()
            reader = pyarrow.RecordBatchReader.from_stream(db)
        del db
        before = peak()
        print(sum(batch.num_rows for batch in reader), peak() - before)
    """
    rows, mib = map(int, package.run(script, tmp_path / "a.seq").split())
    assert rows == 4000
    assert mib < 100


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"value_schema": "v: byte, if v {a: short} else {a: long, b: UTF}"}, "struct<v: int8, a: int64, b: string>"),
        ({"value_schema": "either({a: int}, {a: Text, b: float})"}, "struct<a: string, b: float>"),
        ({"value_schema": "array(int, MapWritable)"}, "list<item: string>"),
        ({"value_schema": "map(int, {a: int}, int)"}, "string"),
        ({"value_schema": "gzip(int, map(int, Text, rest))"}, "map<string, binary>"),
        ({"schemas": {"a.B": "h: int, t: optional(a.B)"}}, "string"),
        ({"value_schema": "a: array(int, {b: vlong})", "field": "a.0.b"}, "int64"),
        ({"value_schema": "a: MapWritable", "field": "a.b"}, "string"),
        ({}, "binary"),
    ],
)
def test_the_type_follows_the_schema(expected, options, pyarrow, seqfs, tmp_path):
    path = handmade.write(tmp_path / "a.seq", [], value="a.B")
    assert str(pyarrow.table(seqfs.open(path, **options))["value"].type) == expected


@pytest.mark.parametrize(
    ("key_type", "null", "letter"),
    [("optional(Text)", b"\0", b"\1\1a"), ("string(int?)", int32(-1), blob("a"))],
)
def test_a_map_whose_keys_may_be_null_is_a_list_of_entries(key_type, null, letter, pyarrow, seqfs, tmp_path):
    values = [int32(2) + null + b"\1" + letter + b"\2", int32(1) + letter + b"\3"]
    path = handmade.write(tmp_path / "a.seq", [(text("k"), value) for value in values], value="a.B")
    table = pyarrow.table(seqfs.open(path, value_schema=f"map(int, {key_type}, byte)"))
    table.validate(full=True)
    assert table["value"].to_pylist() == [
        [{"key": None, "value": 1}, {"key": "a", "value": 2}],
        [{"key": "a", "value": 3}],
    ]


def test_the_first_record_decides_between_bytes_and_json(pyarrow, seqfs, tmp_path):
    batch = bytes.fromhex("aced0005757200025b494dba602676eab2a5020000787000000001") + int32(7)  # new int[] {7}
    for values, expected in ([batch, b"a"], ["[7]", '"a"']), ([b"a", batch], [b"a", batch]):
        path = handmade.write(tmp_path / "a.seq", [(b"", blob(value)) for value in values], "NullWritable")
        assert pyarrow.table(seqfs.open(path)).to_pydict() == {"key": [None, None], "value": expected}


def test_text_that_is_not_valid_fails_with_advice_that_works(pyarrow, seqfs, tmp_path):
    keys = [b"caf\xe9", b"caf\xe8"]
    path = handmade.write(tmp_path / "a.seq", [(text(key), blob("")) for key in keys])
    advice = r"""(?s)key of the record at byte \d+ .* not valid UTF-8.*key_schema=.bytes\(vint\).*errors=.replace."""
    for source in seqfs.open(path), seqfs.open(path, errors="strict").splits(1)[0]:
        with pytest.raises(pyarrow.ArrowInvalid, match=advice):
            pyarrow.table(source)
    assert pyarrow.table(seqfs.open(path, key_schema="bytes(vint)"))["key"].to_pylist() == keys
    split = pickle.loads(pickle.dumps(seqfs.open(path, errors="replace").splits(1)[0]))
    assert pyarrow.table(split)["key"].to_pylist() == ["caf\ufffd"] * 2
    with pytest.raises(ValueError, match="replace"):
        seqfs.open(path, errors="ignore")


def test_the_message_of_a_stream_outlasts_that_of_another(seqfs, tmp_path):
    address = ctypes.c_void_p
    get_pointer = ctypes.PYFUNCTYPE(address, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )

    class Stream(ctypes.Structure):
        _fields_ = (
            ("get_schema", address),
            ("get_next", ctypes.CFUNCTYPE(ctypes.c_int, address, address)),
            ("get_last_error", ctypes.CFUNCTYPE(address, address)),
        )

    def fail(capsule):
        at = get_pointer(capsule, b"arrow_array_stream")
        stream = Stream.from_address(at)
        assert stream.get_next(at, (ctypes.c_int64 * 10)()) != 0
        return stream.get_last_error(at)

    paths = [handmade.write(tmp_path / name, [(text(b"caf\xe9"), blob(""))]) for name in ("a.seq", "b.seq")]
    capsules = [seqfs.open(path).__arrow_c_stream__() for path in paths]
    messages = [fail(capsule) for capsule in capsules]
    for path, message in zip(paths, messages, strict=True):
        said = ctypes.string_at(message).decode()
        assert path.name in said
        assert 'errors="replace"' in said


def test_text_that_is_not_valid_fails_at_any_depth(pyarrow, seqfs, tmp_path):
    path = handmade.write(tmp_path / "a.seq", [(text("k"), b"\1" + text(b"\xff") + b"\2")], value="a.B")
    for schema in "map(byte, Text, byte)", "a: array(byte, Text), b: byte", "a: byte, b: Text, c: byte":
        with pytest.raises(pyarrow.ArrowInvalid, match=r"bytes\(vint\) in place of Text"):
            pyarrow.table(seqfs.open(path, value_schema=schema))
        assert "xff" in str(
            pyarrow.table(seqfs.open(path, value_schema=schema.replace("Text", "bytes(vint)"))).to_pylist()
        )
    assert pyarrow.table(seqfs.open(path, value_schema="rest"))["value"].to_pylist() == [b"\1\1\xff\2"]


def test_a_jar_gives_the_types_in_any_directory(package, tmp_path):
    stored = b"\1\1" + int64(1500) + int32(500_000_000) + int64(0) + int32(0) + int64(7)
    handmade.write(tmp_path / "a.seq", [(text("a"), stored)], value="gen.A")
    script = """
        import os, pathlib, pickle, sys, seqfs
        os.chdir(sys.argv[2])
        sent = pickle.dumps(seqfs.open(sys.argv[1], jars=[pathlib.Path("jar")]))
        os.chdir("/")
        value = pickle.loads(sent)["a"]
        print(value["t"], value["l"])
    """
    shown = package.run(script, tmp_path / "a.seq", CHECKOUT / "tests/fuzz/corpus/class_file")
    assert shown == "1970-01-01 00:00:01.500000+00:00 [7]\n"


def test_dates_timestamps_and_decimals_keep_their_types(package, tmp_path):
    script = """
        import sys, seqfs, pyarrow
        from datetime import date, datetime, timezone
        from decimal import Decimal
        schema = "d:date(millis),t:timestamp(sqoop),l:timestamp(local),n:decimal(6,2,long)"
        schema += ",s:nullable(decimal(38,18,sqoop))"
        then = datetime(1969, 5, 1, 2, 3, 4, 500)
        row = dict(d=date(9999, 12, 31), t=then.replace(tzinfo=timezone.utc), l=then, n=Decimal("-1.5"), s=Decimal(7))
        rows = [row, {**row, "s": None}]
        with seqfs.create(sys.argv[1], value_class="a.B", value_schema=schema) as out:
            for each in rows:
                out.add("k", each)
        db = seqfs.open(sys.argv[1], value_schema=schema)
        assert [value for _, value in db] == rows == pyarrow.table(db)["value"].to_pylist()
        print(type(next(iter(db))[1]["s"]).__name__, *(field.type for field in pyarrow.table(db)["value"].type))
    """
    assert package.run(script, tmp_path / "a.seq") == (
        "Decimal date32[day] timestamp[us, tz=UTC] timestamp[us] decimal128(6, 2) decimal128(38, 18)\n"
    )
