"""Serverless pub/sub and sync over named data, for asyncio. Begin with `start`."""

from ._collection import Collection, Permission, Receipt
from ._entry import Append, Definition, Entry, Put, Remove
from ._errors import (
    BusyError,
    CallError,
    CallTimeoutError,
    ClosedError,
    FailedError,
    InvalidError,
    LostError,
    NamecastError,
    NoServerError,
    NotAllowedError,
    StorageError,
    TooLargeError,
    UnreachableError,
)
from ._native import VERSION as _VERSION
from ._node import Node, Peer, start
from ._service import Handler, Request, Response, Service
from ._topic import Joined, Left, Synced, Topic, TopicEvent, TopicInfo, Update
from ._values import Value
from ._watch import CaughtUp, Change, Missed, Watch, WatchEvent

__version__ = _VERSION
__all__ = [
    "Append",
    "BusyError",
    "CallError",
    "CallTimeoutError",
    "CaughtUp",
    "Change",
    "ClosedError",
    "Collection",
    "Definition",
    "Entry",
    "FailedError",
    "Handler",
    "InvalidError",
    "Joined",
    "Left",
    "LostError",
    "Missed",
    "NamecastError",
    "NoServerError",
    "Node",
    "NotAllowedError",
    "Peer",
    "Permission",
    "Put",
    "Receipt",
    "Remove",
    "Request",
    "Response",
    "Service",
    "StorageError",
    "Synced",
    "TooLargeError",
    "Topic",
    "TopicEvent",
    "TopicInfo",
    "UnreachableError",
    "Update",
    "Value",
    "Watch",
    "WatchEvent",
    "start",
]
