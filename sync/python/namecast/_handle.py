"""Opening and closing."""

from __future__ import annotations

import functools
from collections.abc import AsyncIterator, Callable, Coroutine, Generator
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar
from weakref import WeakSet

from . import _native
from ._errors import ClosedError
from ._loop import complete

if TYPE_CHECKING:
    from typing_extensions import Self

N = TypeVar("N")
T = TypeVar("T")
P = ParamSpec("P")
R = TypeVar("R", bound="Resource[Any]")


class Handle(Generic[N]):
    """Holds a native object until it is closed, which ends its calls and closes its children."""

    def __init__(self, native: N, parent: Handle[Any] | None) -> None:
        self._held: N | None = native
        self._operations: set[_native.Operation[Any]] = set()
        self._children: WeakSet[Handle[Any]] = WeakSet()
        if parent is not None:
            parent._children.add(self)
            if parent._held is None:
                self._held = None

    @property
    def _inner(self) -> N:
        if self._held is None:
            raise self._closed()
        return self._held

    def _closed(self) -> ClosedError:
        return ClosedError(f"the {type(self).__name__.lower()} is closed")

    async def _run(self, operation: _native.Operation[T]) -> T:
        self._operations.add(operation)
        try:
            return await complete(operation)
        except ClosedError:
            if self._held is None:
                raise self._closed() from None
            raise
        finally:
            self._operations.discard(operation)

    async def _next(self, start: Callable[[N], _native.Operation[T | None]]) -> T:
        """One step of an `async for`, which ends quietly when this is closed."""
        try:
            item = await self._run(start(self._inner))
        except ClosedError:
            item = None
        if item is None:
            raise StopAsyncIteration
        return item

    def _release(self) -> None:
        self._held = None
        for child in list(self._children):
            child._release()
        for operation in list(self._operations):
            operation.cancel()


unclosed: set[Resource[Any]] = set()


class Resource(Handle[N]):
    """A handle that the program closes."""

    # What other nodes can see must not depend on the garbage collector.
    _outlives_references = True

    def __init__(self, native: N, parent: Handle[Any] | None) -> None:
        super().__init__(native, parent)
        if self._outlives_references and self._held is not None:
            unclosed.add(self)

    async def close(self) -> None:
        """Lets go at once, and ends its loops and waits. Closing twice does no harm."""
        self._release()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _release(self) -> None:
        unclosed.discard(self)
        super()._release()


class Selection(AsyncIterator[T], Generic[N, T]):
    """What `pick` finds in some events. Unlike a generator, it goes on after a cancellation."""

    def __init__(self, events: AsyncIterator[N], pick: Callable[[N], T | None]) -> None:
        self._events, self._pick = events, pick

    async def __anext__(self) -> T:
        while (picked := self._pick(await anext(self._events))) is None:
            pass
        return picked


class Opening(Coroutine[Any, Any, R]):
    """A coroutine that can also stand in `async with`, which closes its result afterwards."""

    def __init__(self, coroutine: Coroutine[Any, Any, R]) -> None:
        self._coroutine = coroutine

    def send(self, value: Any) -> Any:
        return self._coroutine.send(value)

    def throw(self, *error: Any) -> Any:
        return self._coroutine.throw(*error)

    def close(self) -> None:
        self._coroutine.close()

    def __await__(self) -> Generator[Any, None, R]:
        return self._coroutine.__await__()

    async def __aenter__(self) -> R:
        self._opened = await self._coroutine
        return self._opened

    async def __aexit__(self, *_: object) -> None:
        await self._opened.close()


def opens(function: Callable[P, Coroutine[Any, Any, R]]) -> Callable[P, Opening[R]]:
    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> Opening[R]:
        return Opening(function(*args, **kwargs))

    return wrapper
