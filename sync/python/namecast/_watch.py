"""Following a collection's changes."""

from __future__ import annotations

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from . import _native
from ._entry import Entry
from ._handle import Resource, Selection

if TYPE_CHECKING:
    from ._collection import Collection


@dataclass(frozen=True)
class Change:
    """One author's entry at one path has come, changed or gone."""

    path: str
    author: str
    cause: Literal["written", "removed", "witnessed", "expired", "revoked", "trimmed"]
    entry: Entry | None
    """The new value or line, if the cause is `written`."""


@dataclass(frozen=True)
class Missed:
    """Some of an author's lines were trimmed before the watch could report them."""

    path: str
    author: str


@dataclass(frozen=True)
class CaughtUp:
    """The replica has caught up, and all that it holds has been reported."""

    answered: bool
    """Whether with another replica. If not, this comes again when one turns up."""


WatchEvent: TypeAlias = Change | Missed | CaughtUp


class Watch(Resource[_native.Watch]):
    """A collection's entries, and then its changes. After a `break`, the next loop goes on."""

    _outlives_references = False

    def __init__(self, native: _native.Watch, collection: Collection) -> None:
        super().__init__(native, collection)
        self._collection = collection

    @property
    def cursor(self) -> str:
        """Stands just after the last event. Store it once that is dealt with."""
        return self._inner.cursor()

    def entries(self) -> AsyncIterator[Entry]:
        """The values and lines that are written, without the other events."""
        return Selection(self, lambda event: event.entry if isinstance(event, Change) else None)

    def __aiter__(self) -> Watch:
        return self

    async def __anext__(self) -> WatchEvent:
        event = await self._next(_native.Watch.next)
        if event[0] == "Change":
            _, path, author, cause, entry = event
            return Change(path, author, cause, entry and Entry(entry, self._collection))
        return Missed(*event[1:]) if event[0] == "Missed" else CaughtUp(*event[1:])
