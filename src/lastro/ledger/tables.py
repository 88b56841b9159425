"""The ledger's tables. Those that begin with `ct_` follow the legacy system's names."""

from decimal import Decimal
from typing import Any

import sqlalchemy as sa

from lastro.store.database import Instant, metadata


class Total(sa.TypeDecorator[int]):
    """A sum of cents, kept as text: sums of 17-digit amounts outgrow SQLite's integers."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: int | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else str(value)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else int(value)


class Exact(sa.TypeDecorator[Decimal]):
    """A decimal kept as text, since SQLite would make a float of it."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Decimal | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else f"{value:f}"

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Decimal | None:
        return None if value is None else Decimal(value)


def _id() -> sa.Column[int]:
    return sa.Column("id", sa.Integer, primary_key=True)


def _key(name: str, kind: Any, *references: sa.ForeignKey) -> sa.Column[Any]:
    return sa.Column(name, kind, *references, primary_key=True, autoincrement=False)


def _company_key() -> sa.Column[int]:
    return _key("company_id", sa.Integer, sa.ForeignKey("ct_controle.id"))


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def _reference(name: str, target: str, *, nullable: bool = False) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, sa.ForeignKey(target), nullable=nullable)


# The columns of an entry, in the order of the fields of `Entry`. An absent account is empty text.
ENTRY_COLUMNS: dict[str, Any] = {
    "data": sa.Date,
    "conta_debito": sa.Text,
    "conta_credito": sa.Text,
    "valor_centavos": sa.BigInteger,
    "historico": sa.Text,
    "complemento": sa.Text,
    "import_id": sa.Integer,
    "linha": sa.Integer,
}

companies = sa.Table(
    "ct_controle",
    metadata,
    _id(),
    *_required(sa.Text, "empresa", "filial", "name", "lot_key", "layout"),
    *_required(sa.Boolean, "documento", "loteencerra", "lanencerra", "business_days_only"),
    sa.Column("quota_rules", sa.Text),
    # The funds that its set-up names, as a JSON list.
    sa.Column("funds", sa.Text),
    sa.Column("opening_date", sa.Date),
    sa.Column("opening_quotas", Exact),
    # The earliest day whose balances and quota await consolidation.
    sa.Column("stale_from", sa.Date),
    sa.UniqueConstraint("empresa", "filial", name="ct_controle_unique"),
)

funds = sa.Table(
    "ledger_funds", metadata, _key("fund", sa.Text), _reference("company_id", "ct_controle.id")
)

# A month that was never opened is in neither.
open_periods, closed_periods = (
    sa.Table(name, metadata, _company_key(), _key("period", sa.Text))
    for name in ("ledger_open_periods", "ledger_closed_periods")
)

accounts, histories = (
    sa.Table(name, metadata, _company_key(), _key("code", sa.Text), *_required(sa.Text, "name"))
    for name in ("ledger_accounts", "ledger_histories")
)

opening_balances = sa.Table(
    "ledger_opening_balances",
    metadata,
    _company_key(),
    _key("account", sa.Text),
    *_required(Total, "balance_cents"),
)

lots = sa.Table(
    "ct_lote",
    metadata,
    _id(),
    *_required(sa.Text, "empresa", "filial"),
    *_required(sa.Integer, "ano", "mes"),
    # `lote_ipl` is the lot code on the lines of the file that made the lot.
    *_required(sa.Text, "lote", "arquivo_ipl", "lote_ipl"),
    sa.Column("diareferencia", sa.Text),
    sa.UniqueConstraint("empresa", "filial", "ano", "mes", "lote", name="ct_lote_unique"),
    sqlite_autoincrement=True,
)

documents = sa.Table(
    "ct_documento",
    metadata,
    _id(),
    _reference("lote_id", "ct_lote.id"),
    *_required(sa.Text, "documento"),
    sa.Column("diareferencia", sa.Text),
    sa.UniqueConstraint("lote_id", "documento", name="ct_documento_unique"),
    sqlite_autoincrement=True,
)

# The three tables with a row for each IPL line have no foreign keys, which PostgreSQL checks row
# by row. `verify` checks that every entry has its document.
entries = sa.Table(
    "ct_lancamento",
    metadata,
    _key("docto_id", sa.Integer),
    _key("codigo", sa.Text),
    *(sa.Column(name, kind, nullable=False) for name, kind in ENTRY_COLUMNS.items()),
    sqlite_with_rowid=False,
)

# An import that was applied, an undo or a void. Within a company, ids are in order of effect.
events = sa.Table(
    "ledger_events",
    metadata,
    _id(),
    _reference("company_id", "ct_controle.id"),
    sa.Column("at", Instant, nullable=False),
    *_required(sa.Text, "kind", "actor"),
    _reference("import_id", "ledger_imports.id", nullable=True),
    sa.Column("reason", sa.Text),
)

# Everything that ever happened to an entry. `ct_lancamento` is written only from these rows.
changes = sa.Table(
    "ledger_changes",
    metadata,
    _key("event_id", sa.Integer),
    _key("position", sa.Integer),
    *_required(sa.Integer, "docto_id"),
    *_required(sa.Text, "action", "lote", "documento", "codigo"),
    *(sa.Column(f"new_{name}", kind) for name, kind in ENTRY_COLUMNS.items()),
    *(sa.Column(f"old_{name}", kind) for name, kind in ENTRY_COLUMNS.items()),
    sqlite_with_rowid=False,
)

# One execution. Each of its lines is either a change or a rejection.
imports = sa.Table(
    "ledger_imports",
    metadata,
    _id(),
    # From the import stage. `delivery` names one arrival of a file, however often it is announced.
    *_required(sa.Text, "uuid", "file_name", "fund", "sha256", "actor", "stage", "ct32_status"),
    sa.Column("day", sa.Date, nullable=False),
    sa.Column("received_at", Instant, nullable=False),
    *_required(sa.Boolean, "completing", "undone", "dismissed"),
    *_optional(sa.Text, "delivery", "refusal"),
    _reference("company_id", "ct_controle.id", nullable=True),
    # From the entries stage. `event_id` is null unless the import reached the books.
    *_optional(sa.Text, "period", "final_status", "calendar", "lot_documents"),
    *_optional(sa.Integer, "event_id", "lines", "inserted", "replaced", "skipped", "lots"),
    *_optional(sa.Boolean, "by_document", "lists_changes"),
    *_optional(sa.JSON, "lot_codes", "warnings"),
    # From the consolidation stage. `position` is the line of the fund's monthly reports.
    *_optional(sa.Integer, "position", "accounts"),
    *_optional(sa.Text, "timestamp", "quota_status", "quota_problem"),
    sa.Column("quota_value", Exact),
    sa.Column("restated", sa.JSON),
    sa.UniqueConstraint("uuid", name="ledger_imports_uuid"),
    sa.UniqueConstraint("delivery", name="ledger_imports_delivery"),
    sa.UniqueConstraint("fund", "position", name="ledger_imports_position"),
    sa.Index("ledger_imports_file", "file_name"),
    sa.Index("ledger_imports_period", "fund", "period"),
)

# A lot that an import wrote to, and its `diareferencia` before that.
import_lots = sa.Table(
    "ledger_import_lots",
    metadata,
    _key("import_id", sa.Integer, sa.ForeignKey("ledger_imports.id")),
    _key("lote_id", sa.Integer),
    *_required(sa.Text, "lot_code", "lote"),
    *_required(sa.Boolean, "created"),
    sa.Column("day_before", sa.Text),
)

rejections = sa.Table(
    "ledger_rejections",
    metadata,
    _key("import_id", sa.Integer),
    _key("line", sa.Integer),
    *_required(sa.Text, "entry", "calendar", "account", "history", "batch", "document"),
    *_required(sa.Text, "entry_status", "message", "status"),
    sqlite_with_rowid=False,
)

# A rejected line that the books lack, or with line 0 a whole file. Its codes are null if it cannot
# be known by them, and `content` is a hash of the rest. A stray is not of its file's day.
awaited = sa.Table(
    "ledger_awaited_lines",
    metadata,
    _key("import_id", sa.Integer),
    _key("line", sa.Integer),
    *_optional(sa.Text, "lot_code", "document", "entry", "content"),
    *_required(sa.Boolean, "is_stray", "dismissed"),
    sa.Column("settled_by", sa.Integer),
    sqlite_with_rowid=False,
)

# For each day with entries: what an account moved that day, and its totals to the end of it.
movements, balances = (
    sa.Table(
        name,
        metadata,
        _company_key(),
        _key("day", sa.Date),
        _key("account", sa.Text),
        *_required(Total, "debits_cents", "credits_cents"),
        sqlite_with_rowid=False,
    )
    for name in ("ledger_movements", "ledger_balances")
)

quotas = sa.Table(
    "ledger_quotas",
    metadata,
    _company_key(),
    _key("day", sa.Date),
    *_required(Total, "net_assets_cents"),
    *_optional(Exact, "quotas", "value"),
    sa.Column("problem", sa.Text),
)
