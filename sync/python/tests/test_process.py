"""Ctrl-C, exits, forks and threads, each in an interpreter of its own."""

import asyncio
import signal
import textwrap

import pytest
from programs import Program, Programs
from waiting import peer_in_state

from namecast import Node


async def run(programs: Programs, body: str, after: str = "") -> Program:
    main = textwrap.indent(textwrap.dedent(body), "    ")
    code = f"import asyncio, namecast\nasync def main():\n{main}\nasyncio.run(main())\n{after}"
    return await programs.start("python", "-X", "dev", "-c", code)


@pytest.mark.parametrize(
    "wait",
    [
        "await node.connected()",
        "async for _ in (await node.listen_to('quiet')).updates(): pass",
        "await (await notes.put('a', 'b')).replicated()",
        "while True: await notes.get('never waits')",
    ],
)
async def test_ctrl_c_ends_any_wait(programs: Programs, wait: str) -> None:
    body = f"""
        async with namecast.start() as node:
            notes = await node.collection('notes')
            await node.serve('echo', lambda request: request.value)
            asyncio.get_running_loop().call_later(0.05, print, 'waiting')
            {wait}
        """
    program = await run(programs, body)
    await program.line_with("waiting")
    status, _, errors = await program.interrupt()
    assert status == -signal.SIGINT
    assert errors.endswith("KeyboardInterrupt\n")
    assert "Warning" not in errors


async def test_an_exit_closes_open_nodes_quietly(programs: Programs, alone: Node) -> None:
    body = """
        node = await namecast.start(listen='127.0.0.1:0', home='home')
        await node.serve('echo', lambda request: request.value)
        notes = await node.collection('notes')
        await notes.append('runs', 'one more')
        await notes.watch()
        print(node.listeners[0], len(notes.log('runs')))
        await anext((await node.join('room')).updates())
        """
    for runs in "12":
        program = await run(programs, body)
        address, lines = (await program.line_with("127.0.0.1")).split()
        assert lines == runs
        alone.add_peer(address)
        await peer_in_state(alone, "connected")
        async with alone.join("room", "goodbye"):
            assert (await peer_in_state(alone, "failed")).reason == "the peer closed the link"
        assert await program.end() == (0, "", "")
        alone.remove_peer(address)


async def test_a_warning_reaches_standard_error_as_text(programs: Programs) -> None:
    body = r"""
        import os
        node = await namecast.start(peers=f'unix://{os.getcwd()}/no\x1b[2J\rbody.sock')
        while node.peers()[0].state != 'failed':
            await asyncio.sleep(0.01)
        """
    status, _, errors = await (await run(programs, body)).end()
    assert status == 0
    assert r"no\x1b[2J\x0dbody.sock" in errors
    assert "still trying" in errors


async def test_a_forked_child_is_told_why_it_has_no_node(programs: Programs) -> None:
    after = """
        import os, sys
        if child := os.fork():
            sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        try:
            asyncio.run(main())
        except namecast.NamecastError as error:
            print(error)
        """
    program = await run(programs, "await namecast.start(home='home')", textwrap.dedent(after))
    status, output, errors = await program.end()
    assert status == 0, errors
    assert '"spawn"' in output


async def test_a_node_outlives_its_first_loop(programs: Programs) -> None:
    body = """
        global notes
        notes = await (await namecast.start()).collection('notes')
        await notes.put('a', 'kept')
        """
    program = await run(programs, body, "print(asyncio.run(notes.get('a')).text)")
    assert await program.end() == (0, "kept\n", "")


async def test_a_blocked_loop_keeps_serving_others(programs: Programs, alone: Node) -> None:
    body = """
        node = await namecast.start(listen='127.0.0.1:0')
        print(node.listeners[0], await node.put_object('from a blocked loop'))
        while True: pass
        """
    address, name = (await (await run(programs, body)).line_with("127.0.0.1")).split()
    alone.add_peer(address)
    await alone.connected()
    assert await alone.get_object(name) == b"from a blocked loop"


async def test_another_thread_can_set_a_value(alice: Node, bob: Node) -> None:
    await asyncio.to_thread((await alice.join("room")).set, "from a thread")
    assert (await anext((await bob.listen_to("room")).updates())).text == "from a thread"
