"""One archive from many processes. Each attempt writes an archive of its own, and one commit takes the chosen ones."""

from __future__ import annotations

import enum
import os
import re
import uuid
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from seqfs import _native, _options, _tasks
from seqfs._options import Location, Options


class Mode(enum.IntEnum):
    CREATE = 0
    APPEND = 1
    OVERWRITE = 2


def address_of(location: Location) -> str:
    """A spelling that holds in any process, and that a path can be added to."""
    text = re.sub(r"(?i)^file:(//(localhost)?)?/", "/", os.fsdecode(location))
    if re.match(r"\w+://", text):
        return text.rstrip("/")
    # Such a directory would be made on the driver's disk. It is what pathlib leaves of an address.
    if (scheme := re.match(r"\s*\w+:(?=/)", text)) and not os.path.lexists(scheme[0]):
        raise ValueError(f"{scheme[0]}/...: is neither a path nor an address, which starts as {scheme[0].strip()}//")
    return os.path.realpath(text)


class _Beginning(_tasks.Observer):
    def begin(self, place: str, format: str | None, part_size: int) -> None:
        self.begun = place, format, part_size


class Job(NamedTuple):
    """It holds no lock, so it can be pickled."""

    archive: str
    options: Options
    place: str
    format: str | None  # Of the parts of the archive that it appends to.
    part_size: int  # In bytes, or 0.

    @classmethod
    def begin(cls, archive: Location, mode: Mode, keywords: Mapping[str, Any], process: int) -> Job:
        """If `process` dies, the next writer on this machine removes what the job has left."""
        options = _options.read(keywords, _options.WRITING | _native.FOR_PARTS | _native.FOR_PACK)
        address = address_of(archive)
        if os.path.isabs(address):
            os.makedirs(os.path.dirname(address), exist_ok=True)
        observer = _Beginning()
        _tasks.run("begin", [], address, options, observer, mode, process)
        return cls(address, options, *observer.begun)

    def attempt(self) -> tuple[str, str]:
        """A name that no other attempt has, and its address."""
        name = uuid.uuid4().hex
        return name, f"{self.archive}/{self.place}/{name}"

    def commit(self, names: Iterable[str]) -> None:
        _tasks.run("commit", [self.place, *names], self.archive, self.options, _tasks.Observer())

    def abort(self) -> None:
        _tasks.run("abort", [self.place], self.archive, self.options, _tasks.Observer())
