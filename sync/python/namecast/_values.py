"""Values on their way in and out."""

import json
from collections.abc import Iterable
from typing import Any, TypeAlias

Value: TypeAlias = str | bytes | bytearray | memoryview
"""What can be sent. Text travels as UTF-8."""


class HasValue:
    """Ways to read the bytes that arrived."""

    value: bytes

    @property
    def text(self) -> str:
        """The value as UTF-8, with U+FFFD for any bytes that are not."""
        return self.value.decode(errors="replace")

    def json(self) -> Any:
        """The value as JSON. Raises `ValueError` if it is not."""
        return json.loads(self.value)


def to_bytes(value: Value) -> bytes:
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    raise TypeError(f"a value is str or bytes, not {type(value).__name__}; try json.dumps(value)")


def to_list(texts: str | Iterable[str]) -> list[str]:
    """One string counts as a list of one, and not as its characters."""
    return [texts] if isinstance(texts, str) else list(texts)
