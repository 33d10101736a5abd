"""Waiting for what has no event."""

import asyncio

import pytest

from namecast import Node, Peer


async def peer_in_state(node: Node, state: str) -> Peer:
    """The node's only peer, once it is in `state`."""
    while True:
        [peer] = node.peers()
        if peer.state == state:
            return peer
        await asyncio.sleep(0.01)


async def logged(caplog: pytest.LogCaptureFixture, text: str) -> str:
    """The first message that has `text`, once there is one."""
    while True:
        for message in caplog.messages:
            if text in message:
                return message
        await asyncio.sleep(0.01)
