"""Why a call failed. The native module raises these by name."""


class NamecastError(Exception):
    """A call failed. An argument of the wrong type is a `TypeError` instead."""


class InvalidError(NamecastError, ValueError):
    """A name, pattern, path, key, address, invite or cursor is not valid."""


class TooLargeError(InvalidError):
    """A value is over its limit."""


class NotAllowedError(NamecastError):
    """This node's author may not write, read, administer or call that."""


class StorageError(NamecastError):
    """The home or a file cannot be used, or a collection is at its quota."""


class UnreachableError(NamecastError):
    """For 10 s, no holder of an object answered, or no relay stored a retained value."""


class ClosedError(NamecastError):
    """The node, topic, collection or service has been closed."""


class CallError(NamecastError):
    """A request got no reply."""


class NoServerError(CallError):
    """Nobody within reach serves the name. The request did not run."""


class CallTimeoutError(CallError, TimeoutError):
    """No reply came in time. The request may have run."""


class BusyError(CallError):
    """The server has too many requests in hand. This one did not run."""


class FailedError(CallError):
    """The server ran the request and failed. A handler raises it to say why."""


class LostError(CallError):
    """The server took the request and then went away. The request may have run."""
