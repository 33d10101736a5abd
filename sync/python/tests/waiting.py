"""Waiting for what has no event."""

import asyncio

from namecast import Node, Peer


async def peer_in_state(node: Node, state: str) -> Peer:
    """The node's only peer, once it is in `state`."""
    while True:
        [peer] = node.peers()
        if peer.state == state:
            return peer
        await asyncio.sleep(0.01)
