"""The faults. Each begins at one point of a command, and answers its calls from there on."""

import errno
import re
from contextlib import ExitStack

from tests.faults.processes import GO, HALF, KILL

_NEED_SPACE = ("create", "mkdir", "write", "resize", "link")
_WITH_THE_SERVER = ("send", "reply", "talk")
_TABLE_OR_SOURCE = re.compile(
    r"(?:(?<=lake/)|(?<=#/))(bronze|silver|gold|registry)([./][a-z_]+)?|(?<=landing/)[^/]+"
)
_RESTORED = re.compile(r"^(restored/[a-z]+)/.+")


class Fault(ExitStack):
    """Called with each point of a process. Leaving it ends the fault."""

    def __init__(self, kind, point, world):
        super().__init__()
        self.kind, self.point, self.world, self.has_struck = kind, point, world, False

    def __call__(self, point):
        is_first = point == self.point
        self.has_struck |= is_first
        match self.kind if self.has_struck else None:
            case "kill":
                return KILL
            case "torn write":
                return HALF if is_first else KILL
            case "I/O error" if is_first:
                return errno.EIO
            case "full disk" if point.operation in _NEED_SPACE:
                return errno.ENOSPC
            case "lost connection" if is_first:
                return errno.ECONNRESET
            case "outage" if is_first:
                self.enter_context(self.world.away())
            case "restart" if is_first:
                with self.world.away():
                    pass
        return GO


def faults_at(point, world):
    """What can go wrong there. With a server, the disk's faults are new only in the cache."""
    if point.operation in _WITH_THE_SERVER:
        return ["kill", "lost connection", "outage", "restart"]
    if world.port and "/.lastro/cache" not in point.subject:
        return []
    kinds = ["kill", "I/O error"]
    kinds += ["full disk"] * (point.operation in _NEED_SPACE)
    return kinds + ["torn write"] * (point.operation == "write")


def site_of(point):
    """Points are one site if the same code writes them, for one table or source or another."""
    return point.operation, _TABLE_OR_SOURCE.sub("*", _RESTORED.sub(r"\1/*", point.subject))
