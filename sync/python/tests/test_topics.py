import asyncio
import os
from contextlib import suppress

import pytest

import namecast
from namecast import InvalidError, Joined, Left, Node, NotAllowedError, Synced, Topic, Update


async def current(topic: Topic) -> dict[str, Update]:
    values = {}
    while not isinstance(event := await anext(topic), Synced):
        if isinstance(event, Update):
            values[event.topic] = event
    return values


async def test_a_member_joins_updates_and_leaves(alice: Node, bob: Node) -> None:
    listener = await bob.listen_to("room")
    member = await alice.join("room", '{"é": 1}')
    joined, update = [
        await anext(it async for it in listener if not isinstance(it, Synced)) for _ in "12"
    ]
    assert isinstance(update, Update)
    assert joined == Joined(update.member, alice.author)
    assert (update.json(), update.retained, update.skipped) == ({"é": 1}, False, 0)

    member.set(b"\xfflast")
    await member.leave()
    last = await anext(listener.updates())
    assert (last.value, last.text) == (b"\xfflast", "\ufffdlast")
    assert await anext(it async for it in listener if isinstance(it, Left)) == Left(
        update.member, alice.author, "room"
    )


async def test_a_pattern_follows_present_and_future_topics(alice: Node, bob: Node) -> None:
    await alice.join("site/roof/temp", "1")
    await alice.join("site/roof/wind", "2")
    updates = (await bob.subscribe("site/*/temp")).updates()
    assert (await anext(updates)).topic == "site/roof/temp"
    await alice.join("site/well/temp", "3")
    assert (await anext(updates)).topic == "site/well/temp"
    assert await bob.topics("**/wind") == [namecast.TopicInfo("site/roof/wind", 1, retained=False)]


async def test_a_retained_value_outlives_its_author(alice: Node, bob: Node) -> None:
    await alice.retain("site/well/level", "3.2")
    await alice.close()
    [update] = (await current(await bob.subscribe("site/**"))).values()
    assert (update.text, update.author, update.retained) == ("3.2", alice.author, True)


async def test_a_large_value_arrives_whole(alice: Node, bob: Node) -> None:
    value = os.urandom(2_000_000)
    await alice.join("camera", value)
    assert (await anext((await bob.listen_to("camera")).updates())).value == value


async def test_cancelled_waits_lose_no_event(alone: Node) -> None:
    member, updates = await alone.join("room"), (await alone.listen_to("room")).updates()
    member.set("ready")
    await anext(updates)
    for number in range(200):
        # Each is cancelled at another stage: before it starts, as it waits, or once it is woken.
        wait = asyncio.ensure_future(anext(updates))
        for step in range(7):
            if step == number % 7:
                member.set(str(number))
            if step == number % 5:
                wait.cancel()
            await asyncio.sleep(0)
        with suppress(asyncio.CancelledError):
            await wait
        assert (await (anext(updates) if wait.cancelled() else wait)).text == str(number)


async def test_two_tasks_share_the_events_of_one_topic(alice: Node, bob: Node) -> None:
    updates = (await bob.subscribe("*")).updates()
    both = asyncio.gather(anext(updates), anext(updates))
    await alice.join("a", "1")
    await alice.join("b", "2")
    assert sorted(update.text for update in await both) == ["1", "2"]


async def test_a_stranger_cannot_publish_in_an_owned_topic(alice: Node, bob: Node) -> None:
    definition = namecast.Definition("fleet", owner=alice.author)
    ours, theirs = await alice.collection(definition), await bob.collection(definition)
    with pytest.raises(NotAllowedError):
        await theirs.join("site/roof/temp", "forged")
    await bob.join("site/roof/temp", "public")
    await ours.join("site/roof/temp", "true")
    assert (await anext((await theirs.subscribe("site/**")).updates())).text == "true"


async def test_bad_input_is_named_and_joins_nothing(alone: Node) -> None:
    with pytest.raises(InvalidError, match="no wildcard"):
        await alone.subscribe("site/+/temp")
    with pytest.raises(InvalidError, match="255"):
        await alone.join("x" * 256)
    with pytest.raises(TypeError, match=r"json\.dumps"):
        await alone.join("room", 21)  # type: ignore[arg-type]
    with pytest.raises(namecast.TooLargeError, match="32 MiB"):
        await alone.join("room", bytes((32 << 20) + 1))
    with pytest.raises(NotAllowedError, match="listener"):
        (await alone.listen_to("room")).set("x")
    assert await alone.topics() == []
