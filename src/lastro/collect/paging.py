"""The ways in which APIs page a list. A position is saved between pages; the first is empty."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from lastro.collect.client import CollectError, Reply

Position = Mapping[str, str]

# The key of a position that replaces the whole address of the request.
URL = "url"
_MORE = re.compile(r"next|forward|more|proxim", re.IGNORECASE)


class ListMovedError(Exception):
    """Records may have slipped between two pages, so the list must be read from its start."""


class Paging(Protocol):
    def query(self, position: Position) -> dict[str, str]: ...

    def after(self, position: Position, reply: Reply, ids: Sequence[str]) -> Position | None:
        """The position of the next page, or None after the last."""


@dataclass(frozen=True)
class ByCursor:
    parameter: str
    next: str

    def query(self, position: Position) -> dict[str, str]:
        return {self.parameter: position["cursor"]} if position else {}

    def after(self, position: Position, reply: Reply, ids: Sequence[str]) -> Position | None:
        cursor = _text(reply, self.next)
        return None if cursor is None else {"cursor": cursor}


@dataclass(frozen=True)
class ByLastId:
    parameter: str
    more: str

    def query(self, position: Position) -> dict[str, str]:
        return {self.parameter: position["id"]} if position else {}

    def after(self, position: Position, reply: Reply, ids: Sequence[str]) -> Position | None:
        return {"id": ids[-1]} if _has_more(reply, self.more, ids) else None


@dataclass(frozen=True)
class ByUrl:
    """With no `next`, the address is in the Link header."""

    next: str | None

    def query(self, position: Position) -> dict[str, str]:
        return {}

    def after(self, position: Position, reply: Reply, ids: Sequence[str]) -> Position | None:
        url = _text(reply, self.next) if self.next else reply.next_link
        return {URL: url} if url else None


@dataclass(frozen=True)
class ByOffset:
    """Each page is asked to start with the last record of the one before.

    A record that leaves the list pulls the others up, and one would be skipped with no sign.
    """

    parameter: str
    more: str | None

    def query(self, position: Position) -> dict[str, str]:
        return {self.parameter: position.get("offset", "0")}

    def after(self, position: Position, reply: Reply, ids: Sequence[str]) -> Position | None:
        if position and position["anchor"] not in ids:
            raise ListMovedError("its records moved between two pages")
        if not (_has_more(reply, self.more, ids) if self.more else len(ids) > 1):
            return None
        return {"offset": str(int(position.get("offset", 0)) + len(ids) - 1), "anchor": ids[-1]}


@dataclass(frozen=True)
class ByPageNumber:
    """`total` counts the records. With neither it nor `more`, an empty page is the last."""

    parameter: str
    first: int
    total: str | None = None
    more: str | None = None

    def query(self, position: Position) -> dict[str, str]:
        return {self.parameter: position.get("page", str(self.first))}

    def after(self, position: Position, reply: Reply, ids: Sequence[str]) -> Position | None:
        read = int(position.get("read", 0)) + len(ids)
        total = (_text(reply, self.total) or "") if self.total else ""
        if self.total and not re.fullmatch("[0-9]{1,18}", total):
            raise CollectError(f"the reply has no count at {self.total}")
        if position and position["total"] != total:
            raise ListMovedError("its length changed between two pages")
        if total and not ids and read < int(total):
            raise ListMovedError(f"it ended after {read:,} of its {int(total):,} records")
        is_last = not ids or (total and read >= int(total))
        if is_last or (self.more and not _has_more(reply, self.more, ids)):
            return None
        page = int(position.get("page", self.first)) + 1
        return {"page": str(page), "read": str(read), "total": total}


def sign_of_more(reply: Reply) -> str | None:
    """A field that looks like the way to a next page, in a reply that was taken for the last."""
    top = reply.value if isinstance(reply.value, dict) else {}
    fields = dict(top)
    for name, inner in top.items():
        if isinstance(inner, dict):
            fields |= {f"{name}.{key}": value for key, value in inner.items()}
    signs = (name for name, value in fields.items() if value and not isinstance(value, dict))
    return next(filter(_MORE.search, signs), "the Link header" if reply.next_link else None)


def _text(reply: Reply, path: str) -> str | None:
    value = reply.at(path)
    if value is not None and not isinstance(value, str):
        raise CollectError(f"{path} in the reply is neither text nor a number")
    return value


def _has_more(reply: Reply, path: str, ids: Sequence[str]) -> bool:
    more = reply.at(path)
    if not isinstance(more, bool):
        raise CollectError(f"the reply does not say in {path} whether more pages follow")
    if more and not ids:
        raise ListMovedError("it gave an empty page before its end")
    return more
