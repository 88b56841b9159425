"""What every report declares of itself."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from lastro.evidence.published import Published
from lastro.lake.engine import Row

NamedDate = Literal["sale", "due", "settlement", "competence"]


@dataclass(frozen=True)
class Days:
    """A filter: which date it goes by, and its first and last day. None leaves an end open."""

    by: NamedDate
    first: date | None = None
    last: date | None = None


@dataclass(frozen=True)
class Request:
    published: Published
    currency: str
    days: Days | None = None


@dataclass(frozen=True)
class Listing:
    """`columns` are all that files and JSON get, and `shown` those that fit a terminal.

    `dates` holds, for each named date that it can be filtered by, the field of its rows that has
    it, or None if `rows` applies that filter itself. Competence may be any day of its month.
    """

    rows: Callable[[Request], Iterable[Row]]
    columns: str
    shown: str
    dates: Mapping[NamedDate, str | None] = field(default_factory=dict)
