"""Starting, closing, cancelling, logging and objects."""

import asyncio
import gc
import logging
import os
import weakref
from pathlib import Path
from typing import Any

import pytest
from waiting import logged, peer_in_state

import namecast
from namecast import ClosedError, InvalidError, NamecastError, Node, StorageError, TooLargeError


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"peers": "gopher://127.0.0.1"}, InvalidError, "not an address"),
        ({"listen": ["127.0.0.1:port"]}, InvalidError, "not an address"),
        ({"secret": b"short"}, InvalidError, "32 bytes, not 5"),
        ({"root": "/%0Q"}, InvalidError, "%0Q"),
        ({"secret": "x" * 32}, TypeError, "not str"),
        ({"peers": [6367]}, TypeError, "peers"),
        ({"peer": "127.0.0.1"}, TypeError, "peer"),
    ],
)
async def test_a_bad_option_is_named(
    options: dict[str, Any], error: type[Exception], cause: str
) -> None:
    with pytest.raises(error, match=cause):
        await namecast.start(**options)


async def test_a_port_is_in_use_until_its_node_closes() -> None:
    async with namecast.start(listen="127.0.0.1:0") as first:
        with pytest.raises(NamecastError, match="cannot listen"):
            await namecast.start(listen=first.listeners)
    async with namecast.start(listen=first.listeners) as second:
        assert second.listeners == first.listeners


async def test_a_home_keeps_the_author_and_the_data(tmp_path: Path) -> None:
    async with namecast.start(home=tmp_path) as first:
        definition = namecast.Definition("notes", owner=first.author, retention=3600)
        await (await first.collection(definition)).put("today", "milk")
        with pytest.raises(StorageError, match="already uses"):
            await namecast.start(home=tmp_path)
    async with namecast.start(home=str(tmp_path)) as second:
        assert (second.author, second.key) == (first.author, first.key)
        assert second.collections() == [definition]
        assert [it.text for it in (await second.collection("notes")).merged()] == ["milk"]


async def test_a_secret_gives_the_same_author(alone: Node) -> None:
    async with namecast.start(secret=alone.export_secret()) as twin:
        assert twin.author == alone.author
        assert twin.key != alone.key


async def test_peers_come_and_go(relay: Node, alone: Node) -> None:
    [address] = relay.listeners
    alone.add_peer(address)
    assert await peer_in_state(alone, "connected") == namecast.Peer(address, "connected", None)
    assert [alone.remove_peer(address), alone.remove_peer(address)] == [True, False]
    assert alone.peers() == []


async def test_a_peer_with_another_root_has_failed(relay: Node) -> None:
    async with namecast.start(peers=relay.listeners, root="/lab") as node:
        assert "root" in str((await peer_in_state(node, "failed")).reason)


async def test_a_namesake_of_a_collection_is_warned_of(
    alice: Node, bob: Node, caplog: pytest.LogCaptureFixture
) -> None:
    owned = await alice.collection(namecast.Definition("farm", owner=alice.author))
    await owned.synced()
    async with bob.collection("farm"):
        assert '"farm"' in await logged(caplog, "another collection called")


async def test_closing_a_node_ends_loops_and_fails_calls(alone: Node) -> None:
    topic, notes = await alone.join("room"), await alone.collection("notes")
    watch, receipt = await notes.watch("other"), await notes.put("a", "b")
    ends = [anext(topic.updates(), None), anext(watch.entries(), None)]
    waits = asyncio.gather(*ends, alone.connected(), receipt.replicated(), return_exceptions=True)
    await notes.synced()
    await alone.close()
    await alone.close()
    assert [type(it) for it in await waits] == [type(None), type(None), ClosedError, ClosedError]
    with pytest.raises(ClosedError, match="the topic is closed"):
        topic.set("late")
    with pytest.raises(ClosedError, match="the collection is closed"):
        await notes.put("a", "late")
    with pytest.raises(ClosedError, match="the node is closed"):
        await alone.join("room")


async def test_opening_works_as_a_task_and_can_be_cancelled(tmp_path: Path) -> None:
    cancelled = asyncio.create_task(namecast.start())
    cancelled.cancel()
    with pytest.raises(asyncio.CancelledError):
        await cancelled
    async with await asyncio.create_task(namecast.start(home=tmp_path)) as node:
        assert node.peers() == []


async def test_only_what_others_see_outlives_its_references(alone: Node) -> None:
    notes = await alone.collection("notes")
    topic, watch = weakref.ref(await alone.join("room")), weakref.ref(await notes.watch())
    gc.collect()
    assert topic() is not None
    assert watch() is None


async def test_a_handler_can_close_its_own_node(alone: Node) -> None:
    server = await namecast.start(listen="127.0.0.1:0")
    await server.serve("stop", lambda _: server.close())
    alone.add_peer(server.listeners[0])
    await peer_in_state(alone, "connected")
    with pytest.raises(namecast.CallError):
        await alone.call("stop")
    assert (await peer_in_state(alone, "failed")).reason == "the peer closed the link"


async def test_the_log_follows_the_loggers_level(caplog: pytest.LogCaptureFixture) -> None:
    for level, is_shown in [(logging.WARNING, False), (logging.INFO, True)]:
        caplog.set_level(level, "namecast")
        async with (
            namecast.start(listen="127.0.0.1:0") as relay,
            namecast.start(peers=relay.listeners) as node,
        ):
            await peer_in_state(node, "connected")
        assert ("connected to" in caplog.text) == is_shown


@pytest.mark.parametrize("size", [0, 1, 3_000_000])
async def test_an_object_travels_whole(alice: Node, bob: Node, tmp_path: Path, size: int) -> None:
    content, original, copy = os.urandom(size), tmp_path / "original", tmp_path / "copy"
    original.write_bytes(content)
    name = await alice.put_file(original)
    assert name == await alice.put_object(memoryview(content))
    assert await bob.get_object(name) == content
    await bob.save_object(name, copy)
    assert copy.read_bytes() == content


async def test_an_object_that_cannot_be_had_says_why(alone: Node, tmp_path: Path) -> None:
    for path in [tmp_path / "missing", tmp_path]:
        with pytest.raises(StorageError, match=f"cannot read {path}"):
            await alone.put_file(path)
    with pytest.raises(InvalidError, match="object"):
        await alone.get_object("/nc/something")
    name = await alone.put_object(bytes(12345))
    with pytest.raises(TooLargeError, match="save_object"):
        await alone.get_object(name.replace("12345", str(2**40)))
    await alone.remove_object(name)
    with pytest.raises(namecast.UnreachableError):
        await alone.get_object(name)
