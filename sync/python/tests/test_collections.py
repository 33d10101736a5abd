import asyncio
import os
from datetime import datetime, timedelta, timezone

import pytest

import namecast
from namecast import (
    Append,
    CaughtUp,
    Change,
    Definition,
    Entry,
    InvalidError,
    Node,
    NotAllowedError,
    Put,
    Watch,
    WatchEvent,
)


async def backlog(watch: Watch) -> list[WatchEvent]:
    events = []
    while not isinstance(event := await anext(watch), CaughtUp):
        events.append(event)
    return list(events)


def paths(entries: list[Entry]) -> str:
    return " ".join(entry.path for entry in entries)


async def test_entries_outlive_their_author(alice: Node, bob: Node) -> None:
    notes = await alice.collection("notes")
    await (await notes.write([Put("a", "1"), Append("log", "2"), Put("b", "3")])).replicated()
    root = notes.root
    await alice.close()

    copy = await bob.collection("notes")
    assert await copy.synced()
    assert (copy.root, copy.id, copy.is_full) == (root, notes.id, False)
    [line] = copy.log("log")
    assert (line.author, line.json(), line.size, line.is_line) == (alice.author, 2, 1, True)
    assert line.time
    assert abs(line.time - datetime.now(timezone.utc)) < timedelta(hours=1)
    await copy.remove("a")
    assert await copy.get("a") is None
    assert paths(copy.merged()) == "b"
    assert paths(copy.entries()) == "a b log"


async def test_reads_and_watches_take_a_prefix_and_a_range(alone: Node) -> None:
    notes = await alone.collection("notes")
    await notes.write(Put(path, "") for path in ["a/1", "a/2", "a/3", "b/1"])
    assert paths(notes.merged("a/")) == "a/1 a/2 a/3"
    assert paths(notes.entries(start="a/2", end="b")) == "a/2 a/3"
    assert (await anext((await notes.watch("a/", start="a/3")).entries())).path == "a/3"


async def test_a_large_value_is_fetched_on_request(alice: Node, bob: Node) -> None:
    value = os.urandom(100_000)
    await (await alice.collection("files")).put("big", value)
    files = await bob.collection("files")
    entry = await anext((await files.watch()).entries())
    with pytest.raises(namecast.TooLargeError, match="fetch"):
        _ = entry.text
    assert await entry.fetch() == entry.value == value
    assert entry.object
    assert await bob.get_object(entry.object) == value
    got = await files.get("big")
    assert got
    assert got.value == value


async def test_concurrent_appends_keep_their_order(alone: Node) -> None:
    notes = await alone.collection("notes")
    await asyncio.gather(*(notes.append("log", str(number)) for number in range(300)))
    assert [line.json() for line in notes.log("log")] == list(range(300))


async def test_a_cursor_misses_no_late_line(relay: Node, alice: Node, alone: Node) -> None:
    await (await alone.collection("alarms")).append("log", "written offline")
    alarms = await alice.collection("alarms")
    await alarms.append("log", "seen")
    async with alarms.watch() as watch:
        assert (await anext(watch.entries())).text == "seen"
        cursor = watch.cursor

    alone.add_peer(relay.listeners[0])
    # As an editor would save it.
    resumed = await (await relay.collection("alarms")).watch(cursor=f"\ufeff{cursor}\r\n")
    assert (await anext(resumed.entries())).text == "written offline"
    with pytest.raises(InvalidError, match="cursor"):
        await alarms.watch(cursor=cursor[:-3])
    with pytest.raises(InvalidError, match="cursor"):
        await (await alice.collection("other")).watch(cursor=cursor)


async def test_a_new_watch_leaves_out_the_past(alone: Node) -> None:
    notes = await alone.collection("notes")
    await notes.put("old", "1")
    watch = await notes.watch(new=True)
    assert await anext(watch) == CaughtUp(answered=False)
    await notes.remove("old")
    assert await anext(watch) == Change("old", alone.author, "removed", None)


async def test_a_reader_is_told_of_lines_trimmed_unread(alone: Node) -> None:
    log = await alone.collection(Definition("log", trimmable=True))
    await log.append("lines", "0")
    async with log.watch() as watch:
        await anext(watch.entries())
        cursor = watch.cursor
    await log.write(Append("lines", text) for text in "123")
    assert await log.trim("lines", keep=1) == 3

    missed, change = await backlog(await log.watch(cursor=cursor))
    assert missed == namecast.Missed("lines", alone.author)
    assert isinstance(change, Change)
    assert change.entry
    assert change.entry.text == "3"


async def test_an_owner_grants_and_revokes(relay: Node, alice: Node, bob: Node) -> None:
    ours = await alice.collection(Definition("club", owner=alice.author))
    theirs = await bob.collection(ours.definition)
    with pytest.raises(NotAllowedError, match="grant"):
        await theirs.put("a", "uninvited")
    with pytest.raises(NotAllowedError, match="owner"):
        await theirs.grant(bob.author)

    invite = await ours.invite(relay.listeners)
    await (await bob.accept(invite)).put("a", "invited")
    assert (await anext((await ours.watch()).entries())).text == "invited"
    await ours.grant(relay.author)
    assert set(ours.members()) == {alice.author, bob.author, relay.author}
    await ours.revoke(invite)
    assert ours.members() == {alice.author: "write", relay.author: "write"}
    assert ours.entries() == []


async def test_only_members_read_a_private_collection(relay: Node, alice: Node, bob: Node) -> None:
    ours = await alice.collection(Definition("team", owner=alice.author, private=True))
    await ours.put("plan", "party")
    sealed = await relay.collection(ours.definition)
    with pytest.raises(NotAllowedError, match="private"):
        await sealed.get("plan")
    with pytest.raises(NotAllowedError, match="private"):
        sealed.merged()

    theirs = await bob.accept(await ours.invite(relay.listeners, permission="read"))
    entries = (await theirs.watch()).entries()
    assert (await anext(entries)).text == "party"
    with pytest.raises(NotAllowedError):
        await theirs.put("plan", "work")
    await ours.revoke(bob.author)
    with pytest.raises(NotAllowedError, match="private"):
        await anext(entries)


async def test_forgetting_deletes_the_copy_for_every_handle(alone: Node) -> None:
    first, second = await alone.collection("notes"), await alone.collection("notes")
    await first.put("a", "1")
    await first.forget()
    assert alone.collections() == []
    with pytest.raises(namecast.ClosedError, match="forgotten"):
        await second.put("a", "2")


async def test_bad_input_is_named_and_changes_nothing(alone: Node) -> None:
    notes = await alone.collection("notes")
    with pytest.raises(InvalidError, match="path"):
        await notes.write([Put("good", "1"), Put("", "2")])
    with pytest.raises(TypeError, match="tuple"):
        await notes.write([Put("good", "1"), ("a", "2")])  # type: ignore[list-item]
    assert notes.entries() == []

    with pytest.raises(InvalidError, match="trimmable"):
        await notes.trim("log", keep=1)
    with pytest.raises(InvalidError, match="-1"):
        await notes.trim("log", keep=-1)
    with pytest.raises(InvalidError, match="admin"):
        await notes.invite([], permission="admin")  # type: ignore[arg-type]
    with pytest.raises(InvalidError, match="invite"):
        await alone.accept("namecast:cut")
    with pytest.raises(InvalidError, match="owner"):
        await alone.collection(Definition("team", private=True))
    await alone.collection(Definition("notes", witnesses=True))
    with pytest.raises(InvalidError, match="several"):
        await alone.collection("notes")
