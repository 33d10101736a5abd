import asyncio
from typing import Any

import pytest

import namecast
from namecast import FailedError, Node, NoServerError, Request, Response


def echo(request: Request) -> bytes:
    return request.value


class Stuck:
    """A handler that never returns."""

    def __init__(self) -> None:
        self.started, self.cancelled = asyncio.Event(), asyncio.Event()

    async def __call__(self, _: Request) -> None:
        self.started.set()
        try:
            await asyncio.Event().wait()
        finally:
            self.cancelled.set()


async def test_both_sides_know_the_other(alice: Node, bob: Node) -> None:
    await alice.serve("whoami", lambda request: request.caller)
    await alice.serve("nothing", lambda _: None)
    assert await bob.call("whoami") == Response(alice.author, bob.author.encode())
    assert (await bob.call("nothing")).value == b""
    assert (await alice.call("whoami")).text == alice.author


async def test_large_values_go_both_ways(alice: Node, bob: Node) -> None:
    await alice.serve("echo", echo)
    value = bytes(range(256)) * 8000
    assert (await bob.call("echo", value, timeout=60)).value == value


async def test_requests_run_side_by_side(alice: Node, bob: Node) -> None:
    arrived, everyone = [], asyncio.Event()

    async def meet(request: Request) -> bytes:
        arrived.append(request)
        if len(arrived) == 20:
            everyone.set()
        await everyone.wait()
        return request.value

    await alice.serve("meet", meet)
    replies = await asyncio.gather(*(bob.call("meet", str(number)) for number in range(20)))
    assert [reply.json() for reply in replies] == list(range(20))
    assert len(arrived) == 20


async def test_a_failing_handler_tells_only_what_it_means_to(
    alice: Node, bob: Node, caplog: pytest.LogCaptureFixture
) -> None:
    def handle(request: Request) -> Any:
        if request.text == "crash":
            raise KeyError("a secret")
        if request.text == "refuse":
            raise FailedError("out of paper")
        return {"number": 7, "huge": bytes((32 << 20) + 1)}.get(request.text, "fine")

    await alice.serve("print", handle)
    causes = {"refuse": "^out of paper$", "crash": "KeyError$", "number": "TypeError"}
    for value, cause in (causes | {"huge": "32 MiB"}).items():
        with pytest.raises(FailedError, match=cause):
            await bob.call("print", value)
    assert "a secret" in caplog.text
    assert (await bob.call("print")).text == "fine"


async def test_each_side_chooses_whom_to_trust(relay: Node, alice: Node, bob: Node) -> None:
    await alice.serve("door", echo, allow=[bob.author])
    await alice.serve("shut", echo, allow=[])
    assert (await bob.call("door", "open", servers=alice.author)).text == "open"
    for caller, name in [(relay, "door"), (bob, "shut")]:
        with pytest.raises(namecast.NotAllowedError):
            await caller.call(name)
    with pytest.raises(NoServerError):
        await bob.call("door", servers=[relay.author])
    with pytest.raises(namecast.InvalidError, match="no server is trusted"):
        await bob.call("door", servers=[])


async def test_no_server_is_told_apart_from_a_timeout(alice: Node, bob: Node) -> None:
    with pytest.raises(NoServerError):
        await bob.call("slow", timeout=3600)
    await alice.serve("slow", Stuck())
    with pytest.raises(TimeoutError) as raised:
        await alice.call("slow", timeout=0.2)
    assert isinstance(raised.value, namecast.CallError)


async def test_closing_a_service_cancels_its_handlers(alice: Node, bob: Node) -> None:
    async with alice.serve("job", stuck := Stuck()):
        call = asyncio.create_task(bob.call("job", timeout=3600))
        await stuck.started.wait()
    await stuck.cancelled.wait()
    with pytest.raises((namecast.LostError, FailedError)):
        await call


async def test_another_server_takes_over(relay: Node, alice: Node, bob: Node) -> None:
    await alice.serve("echo", echo)
    await bob.call("echo")
    async with relay.serve("echo", echo):
        assert (await relay.call("echo")).server == relay.author
    assert (await bob.call("echo")).server == alice.author


async def test_a_cancelled_call_leaves_the_node_usable(alice: Node, bob: Node) -> None:
    await alice.serve("slow", stuck := Stuck())
    await alice.serve("echo", echo)
    call = asyncio.create_task(bob.call("slow", timeout=3600))
    await stuck.started.wait()
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    assert (await bob.call("echo", "still here")).text == "still here"


async def test_bad_input_is_named(alone: Node) -> None:
    for timeout in [-1, float("nan"), float("inf")]:
        with pytest.raises(namecast.InvalidError, match="seconds"):
            await alone.call("echo", timeout=timeout)
    with pytest.raises(NoServerError):
        await alone.call("echo", timeout=1e19)
    with pytest.raises(namecast.InvalidError, match="nobody"):
        await alone.serve("echo", echo, allow="nobody")
    with pytest.raises(namecast.InvalidError, match="255"):
        await alone.serve("", echo)
    with pytest.raises(TypeError, match="handler"):
        await alone.serve("echo", "echo")  # type: ignore[arg-type]
    with pytest.raises(namecast.TooLargeError):
        await alone.call("echo", bytes((32 << 20) + 1))
