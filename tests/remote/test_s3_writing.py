"""pack, import and convert, to S3 and from it."""

import base64
import hashlib
import itertools
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from remote.harness import Exchange
from support import PROGRAM
from support.program import PATIENCE, seqfs
from support.trees import write_files
from support.writables import records_of

MIB = 1 << 20


@pytest.fixture
def source(files, tmp_path):
    return write_files(tmp_path / "source", files)


@pytest.fixture
def large(files, rng, source):
    """Takes three parts."""
    files["larger"] = rng.randbytes(MIB) * 17
    return [write_files(source, files), "--compress", "none"]


def is_part(request):
    return "partNumber" in request.path


def is_copy(request):
    return "x-amz-copy-source" in request.headers


def is_completion(request):
    return request.command == "POST" and "uploadId" in request.path


@pytest.mark.threads
def test_hadoop_reads_what_was_packed_in_parts_of_an_upload(archive, bucket, files, hadoop, large, proxy, tmp_path):
    name = f"a b+c%20=数{archive.suffix}"
    seqfs("pack", *large, bucket / name)
    hadoop.assert_holds(bucket.download(tmp_path / "bucket") / name, records_of(files))
    assert sum(map(is_part, proxy.seen)) == 3
    assert not bucket.uploads()

    for put in (request for request in proxy.seen if request.command == "PUT" and not is_copy(request)):
        assert base64.b64decode(put.headers["Content-MD5"]) == hashlib.md5(put.body).digest()

    writes = [each for each in proxy.seen if is_completion(each) or (each.command == "PUT" and not is_part(each))]
    assert all("If-None-Match" in each.headers or "If-Match" in each.headers for each in writes)
    assert all(is_copy(each) or ".seqfs-work/" in each.path for each in writes)


def test_hadoop_finds_every_key_in_a_job(bucket, files, hadoop, mount, source, tmp_path):
    seqfs("pack", source, bucket / "job", "--parts", "3")
    assert {"job/.attrs", "job/_SUCCESS", "job/part-r-00002/index"} < set(bucket.keys())
    records = dict(records_of(files))
    assert hadoop.get(bucket.download(tmp_path / "bucket") / "job", records, kind="parts") == list(records.values())
    assert mount.read(bucket / "job") == files


@pytest.mark.threads
def test_files_and_archives_go_from_s3_to_s3(bucket, files, hadoop, source, tmp_path):
    files |= {"day=1/a b+c%20": b"odd name", "empty": b""}
    assert "NameNode" not in seqfs("pack", bucket.upload(write_files(source, files), "small"), bucket / "a.map").stdout
    bucket.ask("PUT", "b.tsv", b"\xef\xbb\xbfnew\t76 61 6c 75 65\r\n")
    seqfs("import", "--tsv", bucket / "b.tsv", bucket / "b.seq", "--value-class", "BytesWritable")
    seqfs("convert", bucket / "a.map", bucket / "b.seq", bucket / "all.map")
    hadoop.assert_holds(bucket.download(tmp_path / "bucket") / "all.map", records_of(files | {"new": b"value"}))


@pytest.mark.parametrize("old", ["seq", "map"])
@pytest.mark.parametrize("new", ["seq", "map"])
@pytest.mark.parametrize("moment", ["before", "at the lease"])
def test_archive_is_never_replaced(bucket, moment, mount, new, old, proxy, source):
    def make_other():
        proxy.rule = Exchange.forward
        seqfs("import", "--tsv", "-", bucket / "a", "--format", old, input="old\tvalue\n")

    def overtake(request):
        if request.command == "PUT":
            make_other()
        request.forward()

    if moment == "before":
        make_other()
    else:
        proxy.rule = overtake
    result = seqfs("pack", source, bucket / "a", "--format", new, status=None)
    assert result.returncode == 1
    assert mount.read(bucket / "a") == {"old": b"value"}
    assert bucket.keys() == (["a"] if old == "seq" else ["a/data", "a/index"])


@pytest.mark.parametrize("moment", [is_completion, is_copy])
def test_another_tools_object_survives(bucket, large, moment, proxy):
    def overtake(request):
        if moment(request):
            bucket.ask("PUT", "a.seq", b"theirs")
        request.forward()

    proxy.rule = overtake
    assert "exists" in seqfs("pack", *large, bucket / "a.seq", status=1).stderr
    assert set(bucket.keys()) - {".a.seq.attrs"} == {"a.seq"}
    assert bucket.ask("GET", "a.seq") == b"theirs"
    assert not bucket.uploads()


@pytest.mark.parametrize("has_room", [True, False])
def test_conflict_at_the_completion_starts_the_upload_again(bucket, files, has_room, large, monkeypatch, mount, proxy):
    lost = set()

    def lose_the_first(request):
        if is_completion(request) and (not lost or request.path in lost):
            lost.add(request.path)
            return request.refuse(409, "ConditionalRequestConflict")
        return request.forward()

    proxy.rule = lose_the_first
    if has_room:
        seqfs("pack", *large, bucket / "a.seq")
        assert mount.read(bucket / "a.seq") == files
    else:
        monkeypatch.setenv("TMPDIR", "/dev/null")
        assert "no room for a copy" in seqfs("pack", *large, bucket / "a.seq", status=1).stderr
        assert not bucket.keys()
    assert sum(map(is_completion, proxy.seen)) == 1 + has_room
    assert not bucket.uploads()


def test_one_of_several_writers_wins(archive, bucket, mount):
    def write(number):
        return seqfs("import", "--tsv", "-", bucket / archive.name, input=f"key\t{number}\n", status=None).returncode

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(write, range(4)))
    assert sorted(statuses) == [0, 1, 1, 1]
    assert mount.read(bucket / archive.name) == {"key": b"%d" % statuses.index(0)}


@pytest.mark.parametrize("refused", [is_part, is_completion])
def test_failed_upload_is_aborted_and_leaves_nothing(archive, bucket, large, proxy, refused):
    # A completion fails inside a reply of 200.
    status = 200 if refused is is_completion else 403
    proxy.rule = lambda request: request.refuse(status, "AccessDenied") if refused(request) else request.forward()
    assert "AccessDenied" in seqfs("pack", *large, bucket / archive.name, status=1).stderr
    assert not bucket.keys()
    assert not bucket.uploads()


@pytest.mark.parametrize("body", [b" \n<?xml version='1.0'?> ", b"<Error><Co"], ids=["blank", "cut"])
def test_completion_without_a_result_is_no_success(body, bucket, large, proxy):
    proxy.rule = lambda request: request.answer(200, body) if is_completion(request) else request.forward()
    assert "without a result" in seqfs("pack", *large, bucket / "a.seq", status=1).stderr
    assert not bucket.keys()
    assert not bucket.uploads()


def test_object_that_may_have_been_stored_is_removed(bucket, proxy, source):
    def lose_the_outcome(request):
        if not request.path.endswith("part-r-00001") or request.command in ("GET", "DELETE"):
            return request.forward()
        request.fetch()
        return request.answer(400)

    proxy.rule = lose_the_outcome
    seqfs("pack", source, bucket / "job", "--parts=3", "--format=seq", status=1)
    assert not bucket.keys()


def test_lost_replies_and_slow_down_do_no_harm(bucket, files, large, mount, proxy):
    answered = set()
    turns = itertools.count()

    def spoil_the_first(request):
        if request.command in ("GET", "HEAD") or request.path.endswith("uploads=") or request.path in answered:
            return request.forward()
        if next(turns) % 2:
            return request.refuse(503, "SlowDown")
        answered.add(request.path)
        request.fetch()
        request.close_connection = True
        return None

    proxy.rule = spoil_the_first
    seqfs("pack", *large, bucket / "a.map")
    assert mount.read(bucket / "a.map") == files
    assert not bucket.uploads()


@pytest.mark.big
def test_large_object_is_copied_in_parts_though_a_reply_is_lost(bucket, files, mount, proxy, rng, source):
    def lose_the_reply(request):
        if request.command == "HEAD":  # forwarding would give the length of its empty body
            status, _, headers = request.fetch()
            return request.answer(status, b"", headers, int(headers.get("Content-Length", 0)))
        if not is_completion(request) or ".seqfs-work/" in request.path:
            return request.forward()
        if sum(each.path == request.path for each in proxy.seen) > 1:
            return request.refuse(404, "NoSuchUpload")
        request.fetch()
        request.close_connection = True
        return None

    files["larger"] = rng.randbytes(MIB + 1) * 257
    proxy.rule = lose_the_reply
    seqfs("pack", write_files(source, files), "--compress", "none", bucket / "a.seq")
    assert sum(is_copy(each) and is_part(each) for each in proxy.seen) == 2
    assert not bucket.uploads()
    assert sorted(bucket.keys()) == [".a.seq.attrs", "a.seq"]
    assert mount.read(bucket / "a.seq") == files


@pytest.mark.big
def test_job_behind_the_mark_of_an_earlier_version_is_kept_or_undone(bucket, files, monkeypatch, mount, source):
    monkeypatch.setenv("SEQFS_TIMEOUT", "3")
    for name in ("whole", "half"):
        seqfs("import", "--tsv", "-", bucket / name, "--parts=3", input="key\tvalue\n")
        marked = time.monotonic()
        bucket.ask("PUT", f"{name}/.seqfs-unfinished")
    bucket.ask("DELETE", "half/_SUCCESS")
    assert "never finished" in seqfs("text", bucket / "half", status=3).stderr
    seqfs("pack", source, bucket / "half", "--parts=2")
    assert time.monotonic() > marked + 3
    assert "already exists" in seqfs("pack", source, bucket / "whole", "--parts=2", status=1).stderr
    assert mount.read(bucket / "whole") == {"key": b"value"}
    assert mount.read(bucket / "half") == files


def test_signal_aborts_the_upload(bucket, large, proxy):
    sending, signalled = threading.Event(), threading.Event()

    def stall_parts(request):
        if not is_part(request):
            return request.forward()
        sending.set()
        return signalled.wait(PATIENCE)

    proxy.rule = stall_parts
    with subprocess.Popen([PROGRAM, "pack", *large, bucket / "a.map"], stderr=subprocess.PIPE, text=True) as pack:
        try:
            assert sending.wait(PATIENCE)
            pack.send_signal(signal.SIGINT)
            assert pack.communicate(timeout=PATIENCE)[1] == "seqfs: interrupted; nothing is saved\n"
        finally:
            pack.kill()
            signalled.set()
    assert not bucket.keys()
    assert not bucket.uploads()
