"""Planning and running the tasks of a read."""

from __future__ import annotations

import os
import re
import urllib.parse
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import pyarrow
from pyspark.sql.datasource import DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema, from_arrow_type, to_arrow_type

from seqfs import _native, _options
from seqfs._archive import _Source
from seqfs.spark import _filters, _keywords


def _bytes_of(size: str) -> int:
    """Spark has checked the setting: a number, and perhaps a unit such as m or mb."""
    number, unit = re.findall(r"(\d+)([bkmgtp]?)", size.lower())[0]
    return max(int(number) << 10 * "bkmgtp".find(unit), 1)


class Sizes(NamedTuple):
    """Spark's settings for cutting files into tasks. The process that plans a read cannot ask for them."""

    most: int
    open_cost: int
    least_tasks: int

    @classmethod
    def of(cls, spark: Any) -> Sizes:
        most, open_cost = (
            _bytes_of(spark.conf.get(f"spark.sql.files.{name}")) for name in ("maxPartitionBytes", "openCostInBytes")
        )
        tasks = (
            spark.conf.get("spark.sql.files.minPartitionNum", None)
            or spark.conf.get("spark.sql.leafNodeDefaultParallelism", None)
            or (spark.sparkContext.defaultParallelism if hasattr(spark, "sparkContext") else 1)  # Connect has none.
        )
        return cls(most, open_cost, int(tasks))

    def for_task(self, parts: list[int]) -> int:
        """Spark's own rule, which gives every core some work."""
        shared = (sum(parts) + len(parts) * self.open_cost) // self.least_tasks
        return min(self.most, max(self.open_cost, shared))


class _Piece(NamedTuple):
    """Some of one part, which opens without the rest of its archive."""

    source: _Source
    path: str
    constants: dict[str, str | None]
    start: int
    end: int
    keys: list[_filters.KeyRange] | None = None  # If these are looked up instead.

    def batches(self) -> Iterator[pyarrow.RecordBatch]:
        records = self.source.open()
        cursors = (records.seek(*each) for each in self.keys or [])
        for cursor in [records.scan(self.start, self.end)] if self.keys is None else cursors:
            yield from _stream(cursor)


def _stream(cursor: _native.Cursor) -> pyarrow.RecordBatchReader:
    return pyarrow.RecordBatchReader._import_from_c_capsule(cursor.arrow())


def _refuse_twins(path: str, names: Iterable[str], others: Iterable[str]) -> None:
    if twins := set(names) & set(others):
        raise ValueError(f"{path}: two columns would be called {min(twins)!r}")


def _spelling(name: str, names: Collection[str]) -> str | None:
    """Spark's names ignore case, and so a schema that the user gives may differ in it."""
    return name if name in names else next((each for each in names if each.lower() == name.lower()), None)


class _Request:
    """What load() was given. The library reads a part alone, and the columns of its path are added here."""

    def __init__(self, options: Mapping[str, str]) -> None:
        paths, keywords = _keywords.parse(options)
        self.paths = list(map(os.fsencode, paths))
        self.pushdown = _keywords.flag("pushdown", keywords.pop("pushdown", "false"))
        self._partitions = keywords.setdefault("partitions", True)
        self._with_path = keywords.get("with_path", False)
        if isinstance(keywords.get("columns"), str):
            keywords["columns"] = re.split(r"\s*,\s*", keywords["columns"].strip())
        self.whole = _options.read_view({"union": True, **keywords})
        self.alone = _options.read_view(keywords | dict.fromkeys(("union", "partitions", "with_path")), _native.AGAIN)
        self.has_plain_keys = not any(
            name in ("key-schema", "schema", "jar", "errors") or (name, value) == ("column", b"key")
            for _, name, value in self.alone.settings
        )

    def constants(self, path: bytes, partitions: dict[str, str | None]) -> dict[str, str | None]:
        found = partitions if self._partitions else {}
        added = {"path": os.fsdecode(path)} if self._with_path else {}
        _refuse_twins(os.fsdecode(path), found, added)
        return found | added


def _is_web(location: bytes) -> bool:
    return location.lower().startswith((b"http://", b"https://"))


def _address(location: bytes, name: bytes, path: bytes) -> bytes:
    """The path of a part is no web address, since that has escapes and may have a query."""
    if not _is_web(location):
        return path
    before, mark, query = location.partition(b"?")
    return before.rstrip(b"/") + b"/" + urllib.parse.quote(name).encode() + mark + query if name else location


def schema(options: Mapping[str, str]) -> Any:
    """That of the first part that has a record."""
    request = _Request(options)
    location = request.paths[0]
    access = tuple(each for each in request.alone.settings if _options.TABLE[each[1]].group & _native.FOR_ACCESS)
    searching = _options.Options((*access, *((name, name, None) for name in ("tree", "partitions"))), ())
    first = None if _is_web(location) else _native.Records.find_first(location, searching)
    records = _native.Records(first or location, request.whole)
    return from_arrow_schema(_stream(records.scan(0, 0)).schema, prefer_timestamp_ntz=True)


class Reader(DataSourceReader):  # type: ignore[misc]
    def __init__(self, options: Mapping[str, str], columns: Any, sizes: Sizes) -> None:
        self._request = _Request(options)
        self._types = {field.name: field.dataType for field in columns}
        self._sizes = sizes
        self._filters: list[Any] = []

    def _parts(self, location: bytes) -> Iterator[_Piece]:
        request = self._request
        records = _native.Records(location, request.whole)
        keys = None
        if request.has_plain_keys:
            keys = _filters.key_ranges(self._filters, records.describe()[2], self._types.get("key"))
        for name, path, kind, size, fingerprint, partitions in records.parts():
            source = _Source(_address(location, name, path), request.alone, size, fingerprint)
            seeks = kind == "map" and keys is not None and (size <= self._sizes.most or _filters.are_narrow(keys))
            yield _Piece(
                source, os.fsdecode(path), request.constants(path, partitions), 0, size, keys if seeks else None
            )

    def _wanted_parts(self) -> Iterator[_Piece]:
        parts = [part for location in self._request.paths for part in self._parts(location)]
        nulls = dict.fromkeys(name for part in parts for name in part.constants)
        for part in (each._replace(constants=nulls | each.constants) for each in parts):
            if all(_filters.may_hold(self._filters, *each) for each in self._typed(part).items()):
                yield part

    def _typed(self, piece: _Piece) -> dict[str, pyarrow.Scalar]:
        """A schema that the user gives may have other types for them."""
        try:
            return {
                name: pyarrow.scalar(piece.constants[spelled], pyarrow.string()).cast(to_arrow_type(kind))
                for name, kind in self._types.items()
                if (spelled := _spelling(name, piece.constants))
            }
        except (pyarrow.ArrowException, UnicodeError) as error:
            raise ValueError(f"{piece.path}: the path does not fit its columns: {error}") from None

    def partitions(self) -> list[InputPartition]:
        parts = list(self._wanted_parts())
        most = self._sizes.for_task([part.end for part in parts])
        tasks: list[list[_Piece]] = []
        filled = most
        for part in parts:
            count = -(-part.end // most) if part.keys is None else 1
            for i in range(count):
                piece = part._replace(start=part.end * i // count, end=part.end * (i + 1) // count)
                if not tasks or filled + piece.end - piece.start > most:
                    tasks.append([])
                    filled = 0
                tasks[-1].append(piece)
                filled += piece.end - piece.start + self._sizes.open_cost
        return list(map(InputPartition, tasks or [[]]))  # For none, each Spark makes up a different one.

    def _column(self, name: str, batch: pyarrow.RecordBatch, constants: dict[str, Any], path: str) -> pyarrow.Array:
        wanted = self._types[name]
        if name in constants:
            return pyarrow.repeat(constants[name], batch.num_rows)
        if (spelled := _spelling(name, batch.schema.names)) is None:
            raise ValueError(f"{path}: has no column {name!r}")
        found = from_arrow_type(batch[spelled].type, prefer_timestamp_ntz=True).simpleString()
        if found != wanted.simpleString():
            raise ValueError(f"{path}: its {name} is {found}, and not {wanted.simpleString()}")
        return batch[spelled]

    def read(self, partition: InputPartition) -> Iterator[pyarrow.RecordBatch]:
        for piece in partition.value:
            constants = self._typed(piece)
            for batch in piece.batches():
                _refuse_twins(piece.path, batch.schema.names, constants)
                columns = [self._column(name, batch, constants, piece.path) for name in self._types]
                yield pyarrow.record_batch(columns, names=list(self._types))


class _SkippingReader(Reader):
    """Spark keeps one plan for all the scans of a load(), and replaces it whenever a query has filters. Any other scan
    of it then lacks what was skipped, and a source cannot tell. So this is only for those who ask."""

    def pushFilters(self, filters: list[Any]) -> Iterable[Any]:
        self._filters = filters
        return filters  # Spark still applies them.


def reader(options: Mapping[str, str], columns: Any, sizes: Sizes) -> Reader:
    return (_SkippingReader if _Request(options).pushdown else Reader)(options, columns, sizes)
