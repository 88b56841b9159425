"""The settings of a workspace, from its `lastro.toml`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from lastro.core.business_days import NO_LOCAL_HOLIDAYS, LocalHolidays
from lastro.core.money import parse_currency
from lastro.formats.policies import parse_unsigned_amount
from lastro.formats.records import DEFAULT_TIMEZONE
from lastro.formats.toml_file import Section, parse_toml
from lastro.store import cloud
from lastro.store.sources import SourceSettings, parse_duration, parse_source

FORMAT_VERSION = 1
SHARED_INBOX = "inbox"

POSTING_EXAMPLE = """\
[posting]
company = "0001/0001"  # one company, with a payable to each partner
history = "0001"
[posting.accounts]
receivable = "1.1.3"
bank = "1.1.2"
suspense = "1.1.9"
payable = "2.1.1"
revenue = "3.1"
fees = "4.1"
tax_withheld = "1.1.4"
provision = "4.2"
provision_liability = "2.1.2"
# For each partner that has books here, with or without `company`:
# [posting.partners.A]
# books = "0002/0001"
"""
_POSTING_COMMENT = "".join(
    f"# {line.removeprefix('# ')}\n" for line in POSTING_EXAMPLE.splitlines()
)

TEMPLATE = f"""\
# A Lastro workspace. The values in comments are the defaults, or examples.
format = {FORMAT_VERSION}

# currency = "BRL"
# timezone = "{DEFAULT_TIMEZONE}"

# Whether a contract needs an approver other than its author.
# four_eyes = true

# A reversal of a sale from before this day needs no settlement.
# starts_on = 2026-01-01

# Bank holidays of your state and city: a day and month for every year, or a date for one.
# holidays = ["25/01", "09/07", 2026-06-19]

# A difference up to this stays in every total, and opens no case.
# tolerance = "0.00"

# The registry is the file lastro.db, unless this or LASTRO_DATABASE_URL names a PostgreSQL.
# database = "postgresql://lastro@localhost/lastro"

# Originals, tables and closing packs are in this folder, unless this names S3 or Azure storage.
# data_root = "s3://bucket/lastro"

# The ledger's originals and reports are in `ledger` beside them, unless this or LASTRO_LEDGER_ROOT
# names another folder or URL.
# ledger_root = "s3://bucket"

# For how long `--as-of` can show every run, and the last run of each day. Originals, the last run
# of each month and what a close or a decision rests on are never removed.
# [retention]
# every_run = "7d"
# daily = "90d"

# An API for `lastro collect` to read. Its secret is never written here.
# [collectors.pagarme]
# api = "pagarme"
# secret = "env:PAGARME_SECRET_KEY"
# since = 2026-01-01

# A model for `lastro ask`. Without one, rules answer and nothing leaves this machine.
# [assistant]
# provider = "anthropic"  # or "openai-compatible"
# model = "the model's name"
# base_url = "https://api.anthropic.com"  # or "http://127.0.0.1:8080/v1"
# secret = "env:ANTHROPIC_API_KEY"
# mode = "tools"  # or "schema", for a model that cannot call tools
# max_seconds = 60

# Where `lastro post` books a closed month.
{_POSTING_COMMENT}
# Who answers for cases, by cause.
# [owners]
# no_contract = "legal"

# A source that sends nothing for longer than its cadence makes the summary partial.
# [sources.events-jsonl]
# cadence = "1d"
# expected = true  # no month closes without it
# inbox = "/mnt/events"  # `lastro watch` reads it, as well as the folder inbox here

# A source can say what its files do not. `lastro inspect FILE` proposes the columns.
# [sources.itau]
# files = "extrato-itau-*.csv"
# kind = "statement"
# account = "341/0001/10001-1"
# columns = {{ date = "Dia", description = "Texto", amount = 3 }}
"""


@dataclass(frozen=True)
class Retention:
    """Each counts from the moment that a later publication took a publication's place."""

    every_run: timedelta = timedelta(days=7)
    daily: timedelta = timedelta(days=90)


@dataclass(frozen=True)
class Settings:
    currency: str = "BRL"
    timezone: ZoneInfo = field(default_factory=lambda: ZoneInfo(DEFAULT_TIMEZONE))
    four_eyes: bool = True
    starts_on: date | None = None
    holidays: LocalHolidays = NO_LOCAL_HOLIDAYS
    tolerance_cents: int = 0
    database: str | None = None
    data_root: str | None = None
    ledger_root: str | None = None
    retention: Retention = field(default_factory=Retention)
    collectors: Section | None = None
    posting: Section | None = None
    assistant: Section | None = None
    owners: Mapping[str, str] = field(default_factory=dict)
    sources: Mapping[str, SourceSettings] = field(default_factory=dict)

    @property
    def inboxes(self) -> dict[str, str]:
        """The folder of each source that has one, and the one that takes any source's files."""
        own = {name: source.inbox for name, source in self.sources.items() if source.inbox}
        return {SHARED_INBOX: SHARED_INBOX} | own


def parse_settings(data: bytes, name: str) -> Settings:
    file = parse_toml(data, name)
    if (file.get("format", int) or FORMAT_VERSION) > FORMAT_VERSION:
        raise file.error("format", "a newer Lastro made this workspace: upgrade Lastro to open it")
    file.allow_only(["format", *(n.removesuffix("_cents") for n in Settings.__dataclass_fields__)])
    owners, sources = file.section("owners"), file.section("sources")
    return Settings(
        currency=file.parsed("currency", parse_currency) or "BRL",
        timezone=file.parsed("timezone", _parse_timezone) or ZoneInfo(DEFAULT_TIMEZONE),
        four_eyes=file.flag("four_eyes", default=True),
        starts_on=file.get("starts_on", date),
        holidays=_parse_holidays(file),
        tolerance_cents=file.parsed("tolerance", parse_unsigned_amount) or 0,
        database=file.get("database", str),
        data_root=file.parsed("data_root", parse_data_root),
        ledger_root=file.get("ledger_root", str),
        retention=_parse_retention(file.section("retention")),
        collectors=file.section("collectors"),
        posting=file.section("posting"),
        assistant=file.section("assistant"),
        owners={reason: owners.need(reason, str) for reason in owners.values},
        sources={source: parse_source(sources, source) for source in sources.values},
    )


def parse_data_root(text: str) -> str:
    # Delta readers disagree on what other characters mean in an address.
    plain = rf"({'|'.join(cloud.SCHEMES)})://[\w.@-]+(/\w[\w.=-]*)*/?"
    if not re.fullmatch(plain, text, re.ASCII):
        raise ValueError(f"it is not a URL such as {cloud.EXAMPLES}, in letters, digits, - and _")
    return text.rstrip("/")


def _parse_holidays(file: Section) -> LocalHolidays:
    try:
        return LocalHolidays.parse(str(each).strip() for each in file.get("holidays", list) or [])
    except ValueError as error:
        raise file.error("holidays", f"holidays: {error}") from error


def _parse_retention(section: Section) -> Retention:
    section.allow_only(Retention.__dataclass_fields__)
    return Retention(
        every_run=section.parsed("every_run", parse_duration) or Retention.every_run,
        daily=section.parsed("daily", parse_duration) or Retention.daily,
    )


def _parse_timezone(text: str) -> ZoneInfo:
    try:
        return ZoneInfo(text)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{text!r} is not a time zone such as {DEFAULT_TIMEZONE}") from None
