"""seqfs.spark.pack

The executors list the source level by level, and keep what they find. A sample of that cuts the paths into ranges of
like cost, and a task packs each range. So a repeated task finds the same paths, however the others have fared.
"""

from __future__ import annotations

import contextlib
import marshal
import os
import random
import tempfile
import warnings
import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, Any, NamedTuple, TypeAlias

from pyspark import StorageLevel

import seqfs
from seqfs import _tasks
from seqfs._job import Job, Mode, address_of
from seqfs._options import Location
from seqfs.spark._writing import PART_SIZE

_Chunk: TypeAlias = list[tuple[bytes, int, int]]  # Each has a path, whether that is a directory, and its cost.

_CHUNK_SIZE = 10_000
_DIRECTORIES_PER_TASK = 1000
_FILE_COST = 16 << 10  # Opening a file takes as long as packing so many bytes.
_TASK_COST = 4 << 30
_SAMPLES_PER_TASK = 100
_LEAST_SAMPLES = 2000
_MESSAGE_LIMIT = 1000
_UNSUPPORTED = "append", "remove_source", "files_from", "null", "keep_order", "parts"


class _Listing(_tasks.Observer):
    """A directory may hold more names than memory does."""

    def __init__(self, spill: IO[bytes]) -> None:
        super().__init__()
        self.spill = spill
        self.spilled = 0
        self.chunk: _Chunk = []

    def add_source(self, path: bytes, is_directory: int, size: int) -> None:
        if len(self.chunk) == _CHUNK_SIZE:
            marshal.dump(self.chunk, self.spill)
            self.spilled += 1
            self.chunk = []
        self.chunk.append((path, is_directory, size + _FILE_COST))


def _list(job: Job, source: str, directories: Iterable[bytes]) -> Iterator[_Chunk]:
    with tempfile.TemporaryFile() as spill:
        listing = _Listing(spill)
        _tasks.run("list", [source, *directories], job.archive, job.options, listing)
        spill.seek(0)
        for _ in range(listing.spilled):
            yield marshal.load(spill)
        yield listing.chunk


def _totals(chunk: _Chunk) -> tuple[int, int]:
    return sum(is_directory for _, is_directory, _ in chunk), sum(cost for _, _, cost in chunk)


def _directories(chunk: _Chunk) -> list[tuple[bytes, None]]:
    return [(path, None) for path, is_directory, _ in chunk if is_directory]


def _list_all(context: Any, job: Job, source: str, kept: contextlib.ExitStack) -> tuple[Any, int]:
    """Gives the chunks of all levels, and their cost."""
    levels = []
    cost = 0
    directories, count = context.parallelize([b""], 1), 1
    while count:
        level = directories.mapPartitions(partial(_list, job, source)).persist(StorageLevel.DISK_ONLY)
        kept.callback(level.unpersist)
        levels.append(level)
        count, more = level.map(_totals).fold((0, 0), lambda a, b: (a[0] + b[0], a[1] + b[1]))
        cost += more
        tasks = max(min(count, context.defaultParallelism), count // _DIRECTORIES_PER_TASK, 1)
        directories = level.flatMap(_directories).partitionBy(tasks, zlib.crc32).keys()
    return context.union(levels), cost


def _sample(step: float, chunks: Iterable[_Chunk]) -> Iterator[bytes]:
    left = random.uniform(0, step)
    for chunk in chunks:
        for path, _, cost in chunk:
            left -= cost
            while left < 0:
                left += step
                yield path


def _find_bounds(chunks: Any, cost: int, tasks: int) -> list[bytes]:
    """The first path of each range but the first."""
    if tasks < 2:
        return []
    step = cost / (tasks * _SAMPLES_PER_TASK + _LEAST_SAMPLES)
    samples = sorted(chunks.mapPartitions(partial(_sample, step)).collect())
    return sorted({samples[number * len(samples) // tasks] for number in range(1, tasks)})


def _deal_out(bounds: list[bytes], chunk: _Chunk) -> list[tuple[int, bytes]]:
    lists: dict[int, bytearray] = defaultdict(bytearray)
    for path, _, _ in chunk:
        lists[bisect_right(bounds, path)] += b"./%b\0" % path
    return [(number, bytes(paths)) for number, paths in lists.items()]


class _Packed(NamedTuple):
    name: str
    result: seqfs.Result
    warnings: list[str]


def _pack_range(
    job: Job, source: str, keywords: dict[str, Any], number: int, lists: Iterable[tuple[int, bytes]]
) -> Iterator[_Packed]:
    name, address = job.attempt()
    with tempfile.NamedTemporaryFile() as paths, warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        paths.write(b"" if number else b".\0")
        paths.writelines(each for _, each in lists)
        paths.flush()
        try:
            result = seqfs.pack(source, address, files_from=paths.name, null=True, **keywords)
        except OSError as failure:
            if getattr(failure, "result", None) is None:
                raise
            result = failure.result  # type: ignore[attr-defined]
    yield _Packed(name, result, [str(each.message).replace(f"/{job.place}/{name}", "") for each in heard])


def _report(packed: list[_Packed]) -> seqfs.Result:
    total = seqfs.Result()
    for _, result, _ in packed:
        total.records += result.records
        total.bytes_in += result.bytes_in
        total.bytes_out += result.bytes_out
        total.faults += result.faults[: _MESSAGE_LIMIT - len(total.faults)]
    for message in list(dict.fromkeys(message for each in packed for message in each.warnings))[:_MESSAGE_LIMIT]:
        warnings.warn(message, seqfs.ArchiveWarning, stacklevel=3)
    if total:
        return total
    failure = seqfs.DamagedError(total.faults[-1])
    failure.result = total  # type: ignore[attr-defined]
    raise failure


def pack(spark: Any, source: Location, archive: Location, **options: Any) -> seqfs.Result:
    """As `seqfs.pack` with a `part_size`, for a directory and a new archive that all executors can reach."""
    for name in _UNSUPPORTED:
        if options.pop(name, None):
            raise ValueError(f"{name} is only for seqfs.pack, and not for seqfs.spark.pack")
    context = spark.sparkContext
    source = address_of(source)
    is_sequence = address_of(archive).lower().endswith(".seq")
    given = {name: value for name, value in options.items() if value is not None}
    keywords = {"part_size": PART_SIZE, "format": "seq" if is_sequence else "map"} | given
    job = Job.begin(archive, Mode.CREATE, keywords | {"cache_size": "2M"}, os.getpid())  # The commit reads all once.
    try:
        list(_list(job, source, []))  # A source that is missing then raises as it does without Spark.
        with contextlib.ExitStack() as kept:
            chunks, cost = _list_all(context, job, source, kept)
            part_size = job.part_size
            tasks = max(min(-(-cost // part_size), context.defaultParallelism), cost // max(_TASK_COST, 8 * part_size))
            bounds = _find_bounds(chunks, cost, tasks)
            ranges = chunks.flatMap(partial(_deal_out, bounds)).partitionBy(len(bounds) + 1, int)
            packed = ranges.mapPartitionsWithIndex(partial(_pack_range, job, source, keywords)).collect()
    except BaseException:
        job.abort()
        raise
    job.commit(each.name for each in packed)
    return _report(packed)
