"""What every reader of source files gives: a kind, a format, and records of text fields."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lastro.formats.spellings import Spelling

EVENTS = "events"
STATEMENT = "statement"

EVENT_AMOUNTS = ("amount", "fee")
EVENT_DATES = ("event_date", "sale_date", "contracting_date", "due_date")
FIELDS = {
    EVENTS: (
        *("provider", "payment_id", "installment", "type", "version", "event_ref", "kind"),
        *("partner", "contract_id", "order_id", "method", "installments", "settlement_batch"),
        *("currency", "description", *EVENT_DATES, *EVENT_AMOUNTS),
    ),
    STATEMENT: ("account", "date", "amount", "currency", "description", "reference"),
}


@dataclass(frozen=True)
class ReadOptions:
    """What the user says that a file does not."""

    account: str | None = None
    currency: str = "BRL"
    spelling: Spelling = field(default_factory=Spelling)


@dataclass(frozen=True)
class Record:
    """`number` is the record's line, row or place in a list, and `payload` its text as received.

    `fields` holds its values in Lastro's own spelling; without them, the payload is their JSON.
    `problem` is a quarantine reason and its detail.
    """

    number: int
    payload: str
    fields: Mapping[str, str] | None = None
    problem: tuple[str, str] | None = None


@dataclass(frozen=True)
class Reading:
    """A recognised file. A table has `columns`; `json_lines` may be read in bulk."""

    kind: str
    format: str
    records: Callable[[], Iterable[Record]]
    columns: tuple[str, ...] | None = None
    json_lines: Path | None = None


def record_unit(file_format: str) -> str:
    """What a record's number counts."""
    return {"json": "item", "xlsx": "row"}.get(file_format, "line")


def no_records() -> Iterator[Record]:
    return iter(())
