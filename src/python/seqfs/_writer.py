"""Writing a new archive, and changing the records of one."""

from __future__ import annotations

import os
import warnings
from typing import Any, TypeVar

from seqfs import _native, _options
from seqfs._options import Location

_Self = TypeVar("_Self")


class _AllOrNothing:
    _unclosed: str

    def __init__(self, native: _native.Writing) -> None:
        self._native: _native.Writing | None = native
        self._process = os.getpid()

    # No local variable holds the native object, or a traceback would keep its work from being undone.
    def _open(self) -> _native.Writing:
        if self._native is None:
            raise ValueError(f"the {type(self).__name__.lower()} is closed")
        return self._native

    def add(self, key: object, value: object) -> None:
        """Adds a record, after any with its key. A ValueError or a TypeError refuses just this one."""
        self._open().add(key, value)

    def close(self) -> None:
        """Saves and syncs all the records. Nobody sees any of them before."""
        try:
            if self._native is not None:
                self._native.finish()
        finally:
            self.abort()

    def abort(self) -> None:
        """Undoes all that was written, unless it is closed."""
        self._native = None

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if kind is None:
            self.close()
        else:
            self.abort()

    def __del__(self) -> None:
        if self._native is not None and self._process == os.getpid():
            warnings.warn(self._unclosed, _native.ArchiveWarning, stacklevel=2)


class Writer(_AllOrNothing):
    """A new archive, which appears whole or not at all. `seqfs.create` gives one. Threads may share it."""

    _unclosed = "a writer was never closed, so it made no archive"

    def add_batch(self, batch: Any) -> None:
        """Adds the rows of an Arrow record batch of keys and values. A ValueError refuses one, and those after it."""
        self._open().add_arrow(*batch.__arrow_c_array__())


class Editor(_AllOrNothing):
    """Changes to an archive, which are saved together or not at all. `seqfs.edit` gives one. Threads may share it."""

    _unclosed = "an editor was never closed, so it changed nothing"

    def __setitem__(self, key: object, value: object) -> None:
        """Makes this the key's only record."""
        self._open().add(key, value, True)

    def __delitem__(self, key: object) -> None:
        """Removes every record with this key."""
        if not self._open().remove(key):
            raise KeyError(key)


def create(location: Location, **options: Any) -> Writer:
    """Starts a new archive: a SequenceFile if its name ends in .seq, and otherwise a MapFile.

    Keys are Text and values BytesWritable unless their classes are given. The keywords are the command's options.
    """
    chosen = _options.read(options, _options.WRITING | _native.FOR_PARTS)
    return Writer(_native.Writing(os.fsencode(location), chosen, False))


def edit(location: Location, *, create: bool = False, **options: Any) -> Editor:
    """Opens an archive to change its records. With `create=True`, one that is missing is made, as by `seqfs.create`."""
    chosen = _options.read(options, _options.WRITING | _native.FOR_PARTS, _native.CREATE if create else 0)
    return Editor(_native.Writing(os.fsencode(location), chosen, True))
