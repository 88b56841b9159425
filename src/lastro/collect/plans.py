"""A collector as plain data: how to reach its API, and which lists to read there."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path

from lastro.collect.client import Access
from lastro.collect.paging import Paging
from lastro.collect.secrets import SecretPlace
from lastro.formats.providers.values import Item


@dataclass(frozen=True)
class Listing:
    """One list of an API. `records` is the path to them in a reply, and `id` the path in each."""

    name: str
    path: str
    paging: Paging
    query: Mapping[str, str]
    # The filter for the records between two instants.
    window: Callable[[datetime, datetime], Mapping[str, str]]
    records: str = "data"
    id: str = "id"
    least_overlap: timedelta = timedelta(0)
    # When a record that is yet to change was made: the next window reaches back to it.
    open_since: Callable[[Item], datetime | None] = lambda _: None
    # The path of another record that this one shows to have changed.
    detail: Callable[[Item], str | None] = lambda _: None
    # A list of what this record is made of, landed in its stead.
    content: "Callable[[Item], Listing | None] | None" = None
    constants: Mapping[str, str] = field(default_factory=dict)
    wrap: Callable[[bytes], bytes] = lambda body: body


@dataclass(frozen=True)
class Api:
    access: Access
    listings: tuple[Listing, ...]


@dataclass(frozen=True)
class Collector:
    name: str
    api: Api
    secret: SecretPlace
    since: date
    overlap: timedelta
    timeout_seconds: int
    provider: str | None
    certificate: Path | None
    certificate_key: Path | None
    authority: Path | None
