"""Awaiting the native module's operations, and passing on its log."""

from __future__ import annotations

import asyncio
import logging
from typing import TypeVar
from weakref import WeakKeyDictionary

from . import _native

T = TypeVar("T")

logger = logging.getLogger("namecast")
_log = _native.Log()
# A line may quote what a peer sent, and must stay text in a terminal.
_ESCAPES = {code: f"\\x{code:02x}" for code in [*range(0x20), *range(0x7F, 0xA0)]}


class _Waiters:
    """The tasks of one event loop that wait for an operation."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.wakeups = _native.Wakeups()
        self.by_token: dict[int, asyncio.Future[None]] = {}
        loop.add_reader(self.wakeups.fileno(), self._wake)
        loop.add_reader(_log.fileno(), flush_log)

    def _wake(self) -> None:
        for token in self.wakeups.take():
            if (waiter := self.by_token.get(token)) and not waiter.done():
                waiter.set_result(None)


_waiters: WeakKeyDictionary[asyncio.AbstractEventLoop, _Waiters] = WeakKeyDictionary()


async def complete(operation: _native.Operation[T]) -> T:
    """Polls `operation` until it is done. Cancelling this drops it."""
    token = id(operation)
    loop = asyncio.get_running_loop()
    waiters = _waiters.get(loop) or _waiters.setdefault(loop, _Waiters(loop))
    _log.set_level(logger.getEffectiveLevel())
    try:
        # Or a loop over events that are always ready would starve other tasks, and Ctrl-C.
        await asyncio.sleep(0)
        while (done := operation.poll(waiters.wakeups, token)) is None:
            waiters.by_token[token] = loop.create_future()
            await waiters.by_token[token]
        return done[0]
    finally:
        waiters.by_token.pop(token, None)
        operation.cancel()


def flush_log() -> None:
    for level, line in _log.take():
        logger.log(level, "%s", line.translate(_ESCAPES))
