"""What a collection holds, and how it is defined."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from datetime import datetime, timezone
from typing import TYPE_CHECKING

from . import _native
from ._errors import TooLargeError
from ._values import HasValue, Value

if TYPE_CHECKING:
    from ._collection import Collection


@dataclass(frozen=True)
class Definition:
    """A collection's name and rules. Two that differ in anything are two collections."""

    name: str
    _: KW_ONLY
    owner: str | None = None
    """The author that decides who writes. Without one, anyone may."""
    private: bool = False
    """Seals its paths and values, so that only members read them. It needs an owner."""
    trimmable: bool = False
    """Lets the oldest lines of its logs be trimmed."""
    retention: float | None = None
    """Makes each entry expire this many seconds after its author was last a member."""
    witnesses: bool = False
    """Lets any writer remove the entry of an author that has vanished."""


@dataclass(frozen=True)
class Put:
    """A write that sets this author's value at a path."""

    path: str
    value: Value


@dataclass(frozen=True)
class Append:
    """A write that adds a line to this author's log at a path."""

    path: str
    value: Value


@dataclass(frozen=True)
class Remove:
    """A write that removes the value at a path, whoever wrote it."""

    path: str


class Entry(HasValue):
    """One author's value at a path, or one line of a log."""

    path: str
    author: str
    sequence: int
    """Its Lamport time: above that of every entry that its author had seen."""
    time: datetime | None
    """When it was written, by its author's clock, if it says."""
    size: int
    """How many bytes its value has."""
    is_line: bool
    """Whether it was appended to a log."""
    object: str | None
    """The name of the object that holds a value of over 8,000 bytes."""

    def __init__(self, native: _native.Entry, collection: Collection) -> None:
        self.path, self.author, self.sequence, time, self.size, self.is_line = native.header()
        self.time = _to_datetime(time)
        self.object = collection._inner.object_name(native)
        self._inner, self._collection = native, collection
        self._value: bytes | None = native.inline()

    @property
    def value(self) -> bytes:  # type: ignore[override]
        """Its bytes. Those of an `object` have to be fetched first."""
        if self._value is None:
            size = f"the value at {self.path!r} has {self.size} bytes"
            raise TooLargeError(f"{size}, and is an object; `await entry.fetch()` first")
        return self._value

    async def fetch(self) -> bytes:
        """Its bytes, from the network if need be. After this, `value` works at any size."""
        if self._value is None:
            self._value = await self._collection._run(self._collection._inner.fetch(self._inner))
        return self._value

    def __repr__(self) -> str:
        value = f"object={self.object!r}" if self.object else f"value={self._value!r}"
        return f"Entry(path={self.path!r}, author={self.author!r}, {value})"


def _to_datetime(seconds: float | None) -> datetime | None:
    try:
        return None if seconds is None else datetime.fromtimestamp(seconds, timezone.utc)
    except (OverflowError, OSError, ValueError):
        # The author chose it, and a year past 9999 must not end a reader's loop.
        return None
