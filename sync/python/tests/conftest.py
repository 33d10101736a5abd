from collections.abc import AsyncIterator
from pathlib import Path

import pytest
from programs import Programs

import namecast
from namecast import Node


@pytest.fixture
async def relay() -> AsyncIterator[Node]:
    async with namecast.start(listen="127.0.0.1:0", keep="/") as node:
        yield node


@pytest.fixture
async def alice(relay: Node) -> AsyncIterator[Node]:
    async with namecast.start(peers=relay.listeners) as node:
        await node.connected()
        yield node


@pytest.fixture
async def bob(relay: Node) -> AsyncIterator[Node]:
    async with namecast.start(peers=relay.listeners) as node:
        await node.connected()
        yield node


@pytest.fixture
async def alone() -> AsyncIterator[Node]:
    async with namecast.start() as node:
        yield node


@pytest.fixture
async def programs(tmp_path: Path) -> AsyncIterator[Programs]:
    async with Programs(tmp_path) as programs:
        yield programs
