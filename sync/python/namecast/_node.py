"""The node, from which everything else comes."""

from __future__ import annotations

import atexit
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from . import _native
from ._collection import Collection
from ._entry import Definition
from ._errors import InvalidError
from ._handle import opens, unclosed
from ._loop import complete, flush_log
from ._service import Handler, Response, Service
from ._topic import HasTopics, TopicInfo
from ._values import Value, to_bytes, to_list

_Path: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Peer:
    """An address that a node dials."""

    address: str
    state: Literal["connecting", "connected", "failed"]
    """A failed one is still being tried."""
    reason: str | None
    """What went wrong last."""


@opens
async def start(
    *,
    peers: str | Iterable[str] = (),
    listen: str | Iterable[str] = (),
    home: _Path | None = None,
    keep: str | Iterable[str] = (),
    secret: bytes | None = None,
    root: str | None = None,
    lan: bool = False,
    leaf: bool = False,
    direct: bool = False,
) -> Node:
    """Starts a node, which runs until it is closed. This does not wait for any peer.

    By default it opens no socket, and keeps everything in memory.

    Args:
        peers: Addresses to dial, and to dial again whenever a link is down.
        listen: Addresses to listen on, which makes the node a relay.
        home: The folder of its keys and its store.
        keep: Prefixes of the collections and retained values that it keeps for others.
        secret: The author's 32-byte key, in place of the home's or a new one.
        root: The prefix under which every name lives, `/nc` by default.
        lan: Links to other nodes on the local network, found by mDNS.
        leaf: Carries no other node's traffic, even while listening.
        direct: Links directly, through NATs, to the nodes that it exchanges traffic with.
    """
    if not isinstance(secret, bytes | None):
        raise TypeError(f"a secret is 32 bytes, not {type(secret).__name__}")
    options = {
        "peers": to_list(peers),
        "listen": to_list(listen),
        "home": None if home is None else os.fspath(home),
        "keep": to_list(keep),
        "secret": secret,
        "root": root,
        "lan": lan,
        "leaf": leaf,
        "direct": direct,
    }
    return Node(await complete(_native.Node.start(options)))


class Node(HasTopics[_native.Node]):
    """One participant in a network. It signs what it publishes, and verifies what it receives."""

    author: str
    """The public key that signs what it publishes."""
    key: str
    """The public key that names it on links."""
    listeners: list[str]
    """Where it listens, with the ports that the system chose for port 0."""

    def __init__(self, native: _native.Node) -> None:
        super().__init__(native, None)
        self.author, self.key, self.listeners = native.author(), native.key(), native.listeners()

    def export_secret(self) -> bytes:
        """The author's secret key, for the option `secret` of a later run or another device."""
        return self._inner.secret()

    def peers(self) -> list[Peer]:
        """The addresses that it dials, and how each is doing."""
        return [Peer(*peer) for peer in self._inner.peers()]

    def add_peer(self, address: str) -> None:
        """Dials `address` from now on."""
        self._inner.add_peer(address)

    def remove_peer(self, address: str) -> bool:
        """Closes the link to `address`, and stops dialling it. Says whether it was dialled."""
        return self._inner.remove_peer(address)

    async def connected(self) -> None:
        """Waits, for as long as it takes, until it has a link."""
        await self._run(self._inner.connected())

    async def topics(self, pattern: str = "**") -> list[TopicInfo]:
        """The live topics that match, by name."""
        return [TopicInfo(*it) for it in await self._run(self._inner.topics(pattern))]

    async def retain(self, name: str, value: Value) -> None:
        """Leaves `value` as a topic's last with a relay that keeps it, and waits until one has."""
        await self._run(self._inner.retain(name, to_bytes(value)))

    @opens
    async def serve(
        self, name: str, handler: Handler, *, allow: str | Iterable[str] | None = None
    ) -> Service:
        """Answers calls to `name` with the result of `handler`, for the authors in `allow` or all."""
        if not callable(handler):
            raise TypeError(f"a handler is a function, not {type(handler).__name__}")
        callers = None if allow is None else to_list(allow)
        return Service(self._inner.service(name, callers), self, name, handler)

    async def call(
        self,
        name: str,
        value: Value = b"",
        *,
        timeout: float = 10,
        servers: str | Iterable[str] | None = None,
    ) -> Response:
        """Asks the nearest server of `name`, among the authors in `servers` or all."""
        trusted = None if servers is None else to_list(servers)
        return Response(*await self._run(self._inner.call(name, to_bytes(value), timeout, trusted)))

    @opens
    async def collection(self, definition: str | Definition) -> Collection:
        """Joins a collection, without waiting for the network.

        A bare name means the one of that name among `collections()`, or else the public one that
        anyone may write to.
        """
        if not isinstance(definition, Definition):
            definition = self._called(definition)
        return Collection(await self._run(self._inner.collection(definition)), self)

    @opens
    async def accept(self, invite: str) -> Collection:
        """Joins the collection of an invite, dials its addresses, and takes up its grant."""
        return Collection(await self._run(self._inner.accept(invite)), self)

    def collections(self) -> list[Definition]:
        """The collections that are open, or in its home."""
        return [Definition(**fields) for fields in self._inner.collections()]

    async def put_object(self, value: Value) -> str:
        """Stores an object, serves it until it is removed, and returns its name."""
        return await self._run(self._inner.put_object(to_bytes(value)))

    async def put_file(self, path: _Path) -> str:
        """As `put_object`, reading the bytes from a file a piece at a time."""
        return await self._run(self._inner.put_file(path))

    async def get_object(self, name: str) -> bytes:
        """Fetches an object, and checks it against its name."""
        return await self._run(self._inner.get_object(name))

    async def save_object(self, name: str, path: _Path) -> None:
        """Fetches an object into a file, which appears once it is whole. A second call resumes."""
        await self._run(self._inner.save_object(name, path))

    async def remove_object(self, name: str) -> None:
        """Undoes `put_object` or `put_file`."""
        await self._run(self._inner.remove_object(name))

    async def close(self) -> None:
        """Leaves its topics, ends every loop and wait, and closes its store and links."""
        if self._held is not None:
            await complete(self._shutdown())
            flush_log()

    def __repr__(self) -> str:
        return f"Node(author={self.author!r})"

    def _shutdown(self) -> _native.Operation[None]:
        shutdown = self._inner.shutdown()
        self._release()
        return shutdown

    def _called(self, name: str) -> Definition:
        found = [it for it in self.collections() if it.name == name] or [Definition(name)]
        if len(found) > 1:
            advice = "pass one of node.collections()"
            raise InvalidError(f"several collections here are called {name!r}; {advice}")
        return found[0]


@atexit.register
def _close_nodes() -> None:
    """Peers hear at once that a node has gone, and its store needs no recovery."""
    for node in [it for it in list(unclosed) if isinstance(it, Node)]:
        node._shutdown().wait()
    flush_log()


# The nodes and the log that a forked child inherits are its parent's.
os.register_at_fork(after_in_child=lambda: atexit.unregister(_close_nodes))
