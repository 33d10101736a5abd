"""Collections, whose entries are not lost."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from . import _native
from ._entry import Append, Definition, Entry, Put, Remove
from ._errors import InvalidError
from ._handle import Handle, opens
from ._topic import HasTopics
from ._values import Value, to_bytes, to_list
from ._watch import Watch

Permission: TypeAlias = Literal["write", "read", "blind"]
"""What a member may do. A blind one keeps and serves a private collection, with no key to it."""


class Receipt(Handle[_native.Receipt]):
    """A write that this node holds: on disk, if it has a home."""

    async def replicated(self) -> None:
        """Waits, for as long as it takes, until another replica has stored the write."""
        await self._run(self._inner.replicated())


class Collection(HasTopics[_native.Collection]):
    """This node's replica of a collection.

    A write that raises has changed nothing. One that is cancelled happens wholly or not at all.
    """

    definition: Definition
    id: str
    """The hash of its definition, which names it on the network."""

    def __init__(self, native: _native.Collection, node: Handle[Any]) -> None:
        super().__init__(native, node)
        self.definition, self.id = Definition(**native.definition()), native.id()

    async def put(self, path: str, value: Value) -> Receipt:
        """Sets this author's value at `path`."""
        return await self.write([Put(path, value)])

    async def append(self, path: str, value: Value) -> Receipt:
        """Adds a line to this author's log at `path`. Readers get them in order, with no gap."""
        return await self.write([Append(path, value)])

    async def remove(self, path: str) -> Receipt:
        """Removes the value at `path`, whoever wrote it."""
        return await self.write([Remove(path)])

    async def write(self, writes: Iterable[Put | Append | Remove]) -> Receipt:
        """Makes all of the writes, or none."""
        return Receipt(await self._run(self._inner.write([_flatten(it) for it in writes])), self)

    async def trim(self, path: str, *, keep: int) -> int:
        """Drops all but the last `keep` lines at `path` on every replica, and says how many."""
        if keep < 0:
            raise InvalidError(f"cannot keep {keep} lines")
        return await self._run(self._inner.trim(path, keep))

    async def get(self, path: str) -> Entry | None:
        """The latest value at `path` from any author, already fetched if it is large."""
        await self._run(self._inner.readable())
        if (native := self._inner.entry(path)) is None:
            return None
        entry = Entry(native, self)
        await entry.fetch()
        return entry

    def merged(self, prefix: str = "", *, start: str = "", end: str | None = None) -> list[Entry]:
        """The latest value at each path that has `prefix`, from `start` and before `end`."""
        return [Entry(it, self) for it in self._inner.scan((prefix, start, end), merged=True)]

    def entries(self, prefix: str = "", *, start: str = "", end: str | None = None) -> list[Entry]:
        """Every author's values and lines at those paths."""
        return [Entry(it, self) for it in self._inner.scan((prefix, start, end), merged=False)]

    def log(self, path: str) -> list[Entry]:
        """The lines appended at `path`, in the same order on every replica."""
        return [Entry(it, self) for it in self._inner.log(path)]

    @opens
    async def watch(
        self,
        prefix: str = "",
        *,
        start: str = "",
        end: str | None = None,
        new: bool = False,
        cursor: str | None = None,
    ) -> Watch:
        """Replays the `entries`, and then reports each change, this node's own too.

        `new` catches up first, and leaves out what is there by then. A `cursor` leaves out what
        the watch that gave it had reported, and overrides `new`.
        """
        return Watch(await self._run(self._inner.watch((prefix, start, end), new, cursor)), self)

    async def synced(self) -> bool:
        """Waits until the replica has caught up, and says whether with another one."""
        return await self._run(self._inner.synced())

    async def invite(
        self, addresses: str | Iterable[str], *, permission: Permission = "write"
    ) -> str:
        """An invite that leads to `addresses`. The owner's lets bearers in, so keep it secret."""
        return await self._run(self._inner.invite(to_list(addresses), permission))

    async def grant(self, author: str, *, read_only: bool = False) -> Receipt:
        """As the owner, lets an author write, or only read a private collection."""
        return Receipt(await self._run(self._inner.grant(author, read_only)), self)

    async def revoke(self, whom: str, *, keep_entries: bool = False) -> Receipt:
        """As the owner, removes an author, or an invite and all who accepted it.

        Their entries go too, unless `keep_entries` keeps those that this replica holds.
        """
        return Receipt(await self._run(self._inner.revoke(whom, keep_entries)), self)

    def members(self) -> dict[str, Permission]:
        """What the owner, and each author that holds a grant, may do."""
        return dict(self._inner.members())

    @property
    def root(self) -> str:
        """A hash of all that the replica holds. Replicas agree exactly when their roots do."""
        return self._inner.root()

    @property
    def is_full(self) -> bool:
        """Whether the replica is at its quota, and so has stopped fetching."""
        return self._inner.is_full()

    async def forget(self) -> None:
        """Deletes this node's copy, and closes. Other replicas keep theirs."""
        await self._run(self._inner.forget())
        self._release()

    def __repr__(self) -> str:
        return f"Collection({self.definition!r})"


def _flatten(write: Put | Append | Remove) -> tuple[str, bytes | None, bool]:
    if isinstance(write, Put | Append):
        return write.path, to_bytes(write.value), isinstance(write, Append)
    if isinstance(write, Remove):
        return write.path, None, False
    raise TypeError(f"a write is a Put, an Append or a Remove, not {type(write).__name__}")
