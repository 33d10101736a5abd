"""Requests and their replies."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from . import _native
from ._errors import FailedError
from ._handle import Handle, Resource
from ._loop import logger
from ._values import HasValue, Value, to_bytes


@dataclass(frozen=True)
class Request(HasValue):
    """What a caller has signed and sent."""

    caller: str
    value: bytes


@dataclass(frozen=True)
class Response(HasValue):
    """What a server has signed in reply."""

    server: str
    value: bytes


Handler: TypeAlias = Callable[[Request], Value | Awaitable[Value | None] | None]
"""A function or a coroutine function, whose result is the reply. `None` is an empty one."""


class Service(Resource[_native.Service]):
    """Answers the calls to one name, each in a task of its own, until it is closed."""

    def __init__(
        self, native: _native.Service, node: Handle[Any], name: str, handler: Handler
    ) -> None:
        super().__init__(native, node)
        self._name, self._handler = name, handler
        self._tasks: set[asyncio.Task[None]] = set()
        self._spawn(self._accept())

    def _spawn(self, work: Awaitable[None]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _accept(self) -> None:
        try:
            while True:
                self._spawn(self._answer(*await self._next(_native.Service.next)))
        except StopAsyncIteration:
            pass
        finally:
            # If its loop ends first, callers must find another server, and not wait for this one.
            self._release()

    async def _answer(self, request: _native.Request, caller: str, value: bytes) -> None:
        try:
            reply = self._handler(Request(caller, value))
            if inspect.isawaitable(reply):
                reply = await reply
            request.reply(b"" if reply is None else to_bytes(reply))
        except FailedError as error:
            request.fail(str(error))
        except Exception as error:
            # Its message may hold what the caller should not see.
            logger.exception("the handler of %r failed", self._name)
            request.fail(f"the handler raised {type(error).__name__}")
        finally:
            request.fail("the handler was cancelled")

    def _release(self) -> None:
        super()._release()
        for task in self._tasks:
            if not task.get_loop().is_closed():
                task.get_loop().call_soon_threadsafe(task.cancel)
