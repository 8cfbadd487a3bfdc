"""What seqfs.spark writes with, without Spark: staged archives, one commit, and Arrow's batches."""

import datetime
import decimal
import importlib
import os
import subprocess

import pytest

from support.package import USES_PACKAGE
from support.program import bytes_read_by
from support.program import seqfs as program
from support.trees import read_attributes, read_files, some_files, write_files
from support.writables import blob, text

pytestmark = USES_PACKAGE


@pytest.fixture
def begin(seqfs):
    jobs = importlib.import_module("seqfs._job")
    return lambda archive, mode, process=0, **keywords: jobs.Job.begin(archive, jobs.Mode[mode], keywords, process)


@pytest.fixture
def stage(seqfs):
    def write(job, keys, **keywords):
        name, address = job.attempt()
        with seqfs.create(address, **{"format": "seq", "part_size": "1M"} | keywords) as out:
            for key in keys:
                out.add(key, key * 2)
        return name

    return write


@pytest.fixture
def keys_of(seqfs):
    return lambda archive: "".join(seqfs.open(archive).keys())


def visible(archive):
    return sorted(name for name in os.listdir(archive) if name[0] != ".")


@pytest.mark.parametrize("form", ["seq", "map"])
def test_only_the_chosen_attempts_count(begin, form, hadoop, keys_of, stage, tmp_path):
    archive = tmp_path / "new/below"
    job = begin(archive, "CREATE")
    names = [stage(job, keys, format=form, crc=True) for keys in ("ab", "ab", "", "cd")]
    job.commit(names[1:])
    assert sorted(os.listdir(archive))[-4:] == [".part-size", "_SUCCESS", "part-r-00000", "part-r-00001"]
    assert hadoop.scan(archive / "part-r-00001") == [(text("c"), blob("cc")), (text("d"), blob("dd"))]
    assert len(list(archive.rglob("*.crc"))) == (2 if form == "seq" else 4)

    job = begin(archive, "APPEND")
    assert job.format == form
    job.commit([stage(job, "a", format=form)])
    assert keys_of(archive) == "abcda"
    before = visible(archive)

    job = begin(archive, "OVERWRITE")
    job.commit([stage(job, "x"), stage(job, "y")])
    assert keys_of(archive) == "xy"
    assert set(before) & set(visible(archive)) == {"_SUCCESS"}
    assert [path.name for path in archive.rglob(".*")] == [".part-size"]
    program("verify", archive)
    with pytest.raises(FileExistsError):
        begin(archive, "CREATE")


def test_a_job_knows_its_part_size_in_bytes(begin, tmp_path):
    assert begin(tmp_path / "a", "CREATE", part_size="3 KiB").part_size == 3072
    assert begin(tmp_path / "b", "CREATE").part_size == 0


def test_an_archive_without_records_keeps_its_classes(begin, seqfs, stage, tmp_path):
    job = begin(tmp_path / "a", "OVERWRITE")
    job.commit([stage(job, "", value_class="Text"), stage(job, "", value_class="Text")])
    info = seqfs.open(tmp_path / "a").info
    assert (info.parts, info.value_class) == (1, "org.apache.hadoop.io.Text")


@pytest.mark.parametrize("fault", ["abort", "missing", "classes"])
def test_a_failure_leaves_the_old_archive_or_none(begin, fault, stage, tmp_path):
    def fail(archive):
        job = begin(archive, "OVERWRITE")
        names = [stage(job, "x"), "absent" if fault == "missing" else stage(job, "y", value_class="Text")]
        if fault != "abort":
            with pytest.raises((FileNotFoundError, ValueError), match="absent|same classes"):
                job.commit(names)
        job.abort()
        with pytest.raises(OSError, match="ended already|No such"):
            job.commit(names[:1])

    fail(tmp_path / "none")
    assert os.listdir(tmp_path) == []
    (tmp_path / "empty").mkdir()
    fail(tmp_path / "empty")
    assert os.listdir(tmp_path / "empty") == []
    program("pack", write_files(tmp_path / "in", {"a": b"1"}), tmp_path / "old", "--part-size=1M")
    before = read_files(tmp_path / "old")
    fail(tmp_path / "old")
    assert read_files(tmp_path / "old") == before


def test_jobs_and_other_writers_spare_a_job_until_its_process_dies(begin, keys_of, stage, tmp_path):
    archive = tmp_path / "a"
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as driver:
        first, second, dying = (begin(archive, "APPEND", each) for each in (os.getpid(), 0, driver.pid))
        names = [stage(first, "a"), stage(second, "b"), stage(dying, "x")]
        second.commit(names[1:2])
        program("pack", "--append", write_files(tmp_path / "in", {"c": b""}), archive)
        assert (archive / dying.place).exists()
    first.commit(names[:1])
    assert keys_of(archive) == "bca"
    assert not (archive / ".seqfs-work").exists()


def test_a_job_of_another_machine_goes_after_a_week_or_an_overwrite(begin, keys_of, stage, tmp_path):
    archive = tmp_path / "a"
    old = begin(archive, "APPEND")
    (mark,) = archive.glob(".seqfs-work/job.*")
    fields = mark.name.split(".")
    fields[2] = f"{int(fields[2], 16) - 8 * 86400_000:x}"
    mark.rename(mark.with_name(".".join(fields)))
    recent = begin(archive, "APPEND")
    assert not (archive / old.place).exists()
    name = stage(recent, "x")
    job = begin(archive, "OVERWRITE")
    job.commit([stage(job, "a")])
    assert not (archive / ".seqfs-work").exists()
    with pytest.raises(OSError, match="a later one has replaced the archive"):
        recent.commit([name])
    assert keys_of(archive) == "a"


@pytest.mark.parametrize("kind", ["parts", "map"])
def test_an_append_keeps_hadoop_finding_each_key(begin, hadoop, kind, stage, tmp_path):
    archive = tmp_path / "a"
    old = [(text(key), blob(key * 2)) for key in "acegikmoq"]
    hadoop.write_job(archive, old, 3, kind="map") if kind == "parts" else hadoop.write(archive, old)
    before = visible(archive)
    job = begin(archive, "APPEND")
    job.commit([stage(job, "zbd", format=job.format), stage(job, "fh", format=job.format)])
    assert visible(archive) == before
    assert not (archive / ".seqfs-work").exists()
    keys = "abcdefghiz"
    assert hadoop.get(archive, map(text, keys), kind=kind) == [blob(key * 2) for key in keys]
    job = begin(archive, "OVERWRITE")
    job.commit([stage(job, "x")])
    assert program("ls", archive).stdout == "x\n"
    assert len(visible(archive)) == 2


def test_what_cannot_take_a_job_is_refused_at_the_start(begin, hadoop, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for number, keys in enumerate(["abcdef", "uvwxyz"]):
        hadoop.write(tmp_path / f"ranges/part-r-0000{number}", [(text(key), blob("")) for key in keys])
    hadoop.write(tmp_path / "lone.seq", [])
    write_files(tmp_path, dict.fromkeys(["notes/todo.txt", "lines/part-00000", "other/data"], b"keep"))
    write_files(tmp_path / "mixed", dict.fromkeys(["part-00000", "year=1/a"], (tmp_path / "lone.seq").read_bytes()))
    before = read_attributes(tmp_path, times=False)
    for name, mode, why in [
        ("ranges", "APPEND", "unknown partitioner"),
        ("lone.seq", "OVERWRITE", "is a single file"),
        ("notes", "OVERWRITE", "it holds todo.txt"),
        ("lines", "OVERWRITE", "it holds part-00000"),
        ("lines", "APPEND", "not a SequenceFile"),
        ("other", "OVERWRITE", "it holds data"),
        ("mixed", "OVERWRITE", "it holds year=1"),
        ("s3:/bucket/a", "OVERWRITE", "starts as s3://"),
    ]:
        with pytest.raises((ValueError, FileExistsError), match=why):
            begin(name, mode)
    assert read_attributes(tmp_path, times=False) == before


@pytest.mark.parametrize("mode", ["APPEND", "OVERWRITE"])
def test_new_parts_are_as_private_as_the_old(begin, mode, stage, tmp_path):
    source = write_files(tmp_path / "in", {"a": b"1"})
    (source / "a").chmod(0o600)
    program("pack", source, tmp_path / "a", "--part-size=1M")
    job = begin(tmp_path / "a", mode)
    assert not (tmp_path / "a" / job.place).stat().st_mode & 0o77
    job.commit([stage(job, "b", format="map")])
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "a").rglob("*") if path.is_file()} == {0o600}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("form", ["seq", "map"])
def test_packed_shares_give_what_one_pack_does(begin, form, rng, seqfs, tmp_path):
    source = write_files(tmp_path / "in", some_files(rng, 1500, largest=6000) | {"tiny/a": b"1"})
    (source / "hollow").mkdir()
    (source / "link").symlink_to("nowhere")
    (source / "tiny/a").chmod(0o600)
    archive = tmp_path / "a"
    job = begin(archive, "CREATE", part_size="300K")
    names = []
    for tops in ["d0"], ["d1", "d2"], ["hollow", "link"], ["tiny"]:
        (tmp_path / "list").write_bytes(subprocess.check_output(["find", *tops], cwd=source))
        name, address = job.attempt()
        seqfs.pack(source, address, files_from=tmp_path / "list", part_size="300K", format=form)
        names.append(name)
    job.commit(names)

    program("verify", archive, "--against", source)
    size = sum(map(len, read_files(archive).values()))
    assert bytes_read_by("ls", "-lR", archive) < size / 5
    assert {path.stat().st_mode & 0o777 for path in archive.glob(".*attrs*")} == {0o600}
    assert (archive / ".part-size").read_text() == "307200\n"
    program("pack", "--append", write_files(tmp_path / "more", {"d0/new": b"2"}) / "d0", archive, "--prefix=more/")
    program("rm", archive, "more", "-r")
    program("extract", archive, tmp_path / "out")
    assert read_attributes(tmp_path / "out") == read_attributes(source)


def test_a_batch_is_written_as_its_rows_are(pyarrow, seqfs, tmp_path):
    utc = datetime.timezone.utc  # noqa: UP017
    columns = {
        "boolean": (pyarrow.bool_(), [True, False]),
        "byte": (pyarrow.int8(), [-128, 127]),
        "short": (pyarrow.int16(), [-32768, 5]),
        "int": (pyarrow.int32(), [-(2**31), 7]),
        "long": (pyarrow.int64(), [-(2**63), 2**63 - 1]),
        "float": (pyarrow.float32(), [0.5, float("-inf")]),
        "double": (pyarrow.float64(), [0.1, 1e300]),
        "Text": (pyarrow.large_string(), ['é"\0', ""]),
        "BytesWritable": (pyarrow.binary(), [b"\xff\0", b"text"]),
        "date(days)": (pyarrow.date32(), [datetime.date(1, 1, 1), datetime.date(2024, 2, 29)]),
        "timestamp(micros)": (pyarrow.timestamp("us", "UTC"), [datetime.datetime(1969, 1, 1, 0, 0, 0, 5, utc)] * 2),
        "timestamp(local)": (pyarrow.timestamp("ms"), [datetime.datetime(2024, 5, 1, 12, 30, 0, 250000)] * 2),
        "decimal(6,2,long)": (pyarrow.decimal128(6, 2), [decimal.Decimal("-0.05"), decimal.Decimal("0.00")]),
        "decimal(38,0,sqoop)": (pyarrow.decimal128(38, 0), [decimal.Decimal(1 - 10**38), decimal.Decimal(10)]),
        "array(vint,optional(int))": (pyarrow.list_(pyarrow.int32()), [[1, None], []]),
        "map(vint,int,Text)": (pyarrow.map_(pyarrow.int32(), pyarrow.string()), [{1: "a", 2: "b"}, {}]),
        "map(vint,Text,int)": (pyarrow.map_(pyarrow.string(), pyarrow.int32()), [{"hex": 1}, {}]),
    }
    schema = ",".join(f"f{number}:optional({name})" for number, name in enumerate(columns))
    kind = pyarrow.struct({f"f{number}": each for number, (each, _) in enumerate(columns.values())})
    rows = [
        {f"f{number}": [*values, None][row] for number, (_, values) in enumerate(columns.values())}
        for row in (2, 0, 1, 2)
    ]
    batch = pyarrow.record_batch({"key": list("-abc"), "value": pyarrow.array(rows, kind)})
    with seqfs.create(tmp_path / "a.seq", value_schema=schema) as out:
        out.add_batch(batch.slice(1))
        for bad, why in [
            (batch.select([0]), "two columns"),
            (pyarrow.record_batch({"k": [None], "v": [1]}), "the key does not fit"),
            (pyarrow.record_batch({"k": ["k"], "v": [datetime.timedelta(1)]}), 'v: .* Arrow type "tDu"'),
        ]:
            with pytest.raises(ValueError, match=why):
                out.add_batch(bad)
    assert list(seqfs.open(tmp_path / "a.seq")) == list(zip("abc", rows[1:], strict=True))
