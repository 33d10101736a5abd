"""Topics, which hold each member's latest value."""

from __future__ import annotations

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, TypeVar

from . import _native
from ._handle import Handle, Resource, Selection, opens
from ._values import HasValue, Value, to_bytes


@dataclass(frozen=True)
class _FromMember:
    member: str
    """Names one joining. Two programs with one author are two members."""
    author: str


@dataclass(frozen=True)
class Joined(_FromMember):
    """A member has been heard for the first time, or again after it left."""


@dataclass(frozen=True)
class Left(_FromMember):
    """A member has left, or has been silent for 4 s."""

    topic: str | None
    """That of its updates, if there were any."""


@dataclass(frozen=True)
class Update(_FromMember, HasValue):
    """A member's newer value."""

    topic: str
    value: bytes
    retained: bool
    """Whether it was left with a relay by `Node.retain`."""
    skipped: int
    """How many of the member's values since the last update were replaced unseen."""


@dataclass(frozen=True)
class Synced:
    """Everyone who was there at the start has been reported."""

    answered: bool
    """Whether any other node was heard from."""


TopicEvent: TypeAlias = Joined | Update | Left | Synced


@dataclass(frozen=True)
class TopicInfo:
    """A topic that has a member, or a retained value."""

    name: str
    members: int
    retained: bool


class Topic(Resource[_native.Topic]):
    """A place in a topic, or in all that match a pattern.

    Iterate over it for the other members' events. After a `break`, the next loop goes on.
    """

    def __init__(self, native: _native.Topic, parent: Handle[Any]) -> None:
        super().__init__(native, parent)
        self._topics: dict[str, str] = {}  # by member

    def set(self, value: Value) -> None:
        """Makes `value` this member's latest. Others may miss one that is soon replaced."""
        self._inner.set(to_bytes(value))

    def updates(self) -> AsyncIterator[Update]:
        """The values alone, without the other events."""
        return Selection(self, lambda event: event if isinstance(event, Update) else None)

    async def leave(self) -> None:
        """Closes once the last value has had time to go out, which takes one to four seconds."""
        async with self:
            await self._run(self._inner.flush())

    def __aiter__(self) -> Topic:
        return self

    async def __anext__(self) -> TopicEvent:
        event = await self._next(_native.Topic.next)
        if event[0] == "Update":
            update = Update(*event[1:])
            self._topics[update.member] = update.topic
            return update
        if event[0] == "Left":
            return Left(*event[1:], self._topics.pop(event[1], None))
        return Joined(*event[1:]) if event[0] == "Joined" else Synced(*event[1:])


class _NativeTopics(Protocol):
    def join(self, name: str) -> _native.Operation[_native.Topic]: ...
    def listen_to(self, name: str) -> _native.Operation[_native.Topic]: ...
    def subscribe(self, pattern: str) -> _native.Operation[_native.Topic]: ...


N = TypeVar("N", bound=_NativeTopics)


class HasTopics(Resource[N]):
    """A node, whose topics are open to all, or an owned collection, whose writers publish."""

    @opens
    async def join(self, name: str, value: Value | None = None) -> Topic:
        """Joins a topic as a member, with `value` as its first."""
        topic = Topic(await self._run(self._inner.join(name)), self)
        try:
            if value is not None:
                topic.set(value)
        except BaseException:
            topic._release()
            raise
        return topic

    @opens
    async def listen_to(self, name: str) -> Topic:
        """Listens to a topic, unseen by its members and with no value to set."""
        return Topic(await self._run(self._inner.listen_to(name)), self)

    @opens
    async def subscribe(self, pattern: str) -> Topic:
        """Listens to every topic that matches: `*` is one step, and `**` any number."""
        return Topic(await self._run(self._inner.subscribe(pattern)), self)
