"""The IPL ledger: companies, lots, entries, their history, imports and consolidation."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from lastro.store.migrations.guards import make_append_only, refuse

revision = "0003"
down_revision = "0002"

_ENTRY: dict[str, Any] = {
    "data": sa.Date,
    "conta_debito": sa.Text,
    "conta_credito": sa.Text,
    "valor_centavos": sa.BigInteger,
    "historico": sa.Text,
    "complemento": sa.Text,
    "import_id": sa.Integer,
    "linha": sa.Integer,
}


def _columns(kind: Any, names: str, **options: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, **{"nullable": False, **options}) for name in names.split()]


def _keys(kind: Any, names: str) -> list[sa.Column[Any]]:
    return _columns(kind, names, primary_key=True, autoincrement=False)


def _refers(column: str, table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{table}.id"])


def _numbered_table(name: str, *parts: Any, **options: Any) -> None:
    op.create_table(name, sa.Column("id", sa.Integer, primary_key=True), *parts, **options)


def _company_table(name: str, *parts: Any, **options: Any) -> None:
    owner = (*_keys(sa.Integer, "company_id"), _refers("company_id", "ct_controle"))
    op.create_table(name, *owner, *parts, **options)


def upgrade() -> None:
    _companies()
    _books()
    _imports()
    _history()


def _companies() -> None:
    _numbered_table(
        "ct_controle",
        *_columns(sa.Text, "empresa filial name lot_key layout"),
        *_columns(sa.Boolean, "documento loteencerra lanencerra business_days_only"),
        *_columns(sa.Text, "quota_rules opening_quotas", nullable=True),
        *_columns(sa.Date, "opening_date stale_from", nullable=True),
        sa.UniqueConstraint("empresa", "filial", name="ct_controle_unique"),
    )
    op.create_table(
        "ledger_funds",
        *_keys(sa.Text, "fund"),
        *_columns(sa.Integer, "company_id"),
        _refers("company_id", "ct_controle"),
    )
    _company_table("ledger_open_periods", *_keys(sa.Text, "period"))
    for name in ("ledger_accounts", "ledger_histories"):
        _company_table(name, *_keys(sa.Text, "code"), *_columns(sa.Text, "name"))
    _company_table(
        "ledger_opening_balances", *_keys(sa.Text, "account"), *_columns(sa.Text, "balance_cents")
    )


def _books() -> None:
    _numbered_table(
        "ct_lote",
        *_columns(sa.Text, "empresa filial"),
        *_columns(sa.Integer, "ano mes"),
        *_columns(sa.Text, "lote arquivo_ipl lote_ipl"),
        sa.Column("diareferencia", sa.Text),
        sa.UniqueConstraint("empresa", "filial", "ano", "mes", "lote", name="ct_lote_unique"),
        sqlite_autoincrement=True,
    )
    _numbered_table(
        "ct_documento",
        *_columns(sa.Integer, "lote_id"),
        *_columns(sa.Text, "documento"),
        sa.Column("diareferencia", sa.Text),
        _refers("lote_id", "ct_lote"),
        sa.UniqueConstraint("lote_id", "documento", name="ct_documento_unique"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "ct_lancamento",
        *_keys(sa.Integer, "docto_id"),
        *_keys(sa.Text, "codigo"),
        *(sa.Column(name, kind, nullable=False) for name, kind in _ENTRY.items()),
        sa.CheckConstraint("valor_centavos > 0", name="ct_lancamento_above_zero"),
        sqlite_with_rowid=False,
    )
    for name in ("ledger_movements", "ledger_balances"):
        _company_table(
            name,
            *_keys(sa.Date, "day"),
            *_keys(sa.Text, "account"),
            *_columns(sa.Text, "debits_cents credits_cents"),
            sqlite_with_rowid=False,
        )
    _company_table(
        "ledger_quotas",
        *_keys(sa.Date, "day"),
        *_columns(sa.Text, "net_assets_cents"),
        *_columns(sa.Text, "quotas value problem", nullable=True),
    )


def _imports() -> None:
    _numbered_table(
        "ledger_imports",
        *_columns(sa.Text, "uuid file_name fund sha256 actor stage ct32_status"),
        *_columns(sa.Date, "day"),
        *_columns(sa.DateTime(timezone=True), "received_at"),
        *_columns(sa.Boolean, "completing undone dismissed"),
        *_columns(sa.Text, "delivery refusal period final_status calendar", nullable=True),
        *_columns(sa.Text, "lot_documents timestamp", nullable=True),
        *_columns(sa.Text, "quota_status quota_problem quota_value", nullable=True),
        *_columns(sa.Integer, "company_id event_id position accounts", nullable=True),
        *_columns(sa.Integer, "lines inserted replaced skipped lots", nullable=True),
        *_columns(sa.Boolean, "by_document lists_changes", nullable=True),
        *_columns(sa.JSON, "lot_codes warnings restated", nullable=True),
        _refers("company_id", "ct_controle"),
        sa.UniqueConstraint("uuid", name="ledger_imports_uuid"),
        sa.UniqueConstraint("delivery", name="ledger_imports_delivery"),
        sa.UniqueConstraint("fund", "position", name="ledger_imports_position"),
    )
    op.create_index("ledger_imports_file", "ledger_imports", ["file_name"])
    op.create_index("ledger_imports_period", "ledger_imports", ["fund", "period"])
    refuse("ledger_imports", "kept", "DELETE", "an import is never deleted")
    op.create_table(
        "ledger_import_lots",
        *_keys(sa.Integer, "import_id lote_id"),
        *_columns(sa.Text, "lot_code lote"),
        *_columns(sa.Boolean, "created"),
        sa.Column("day_before", sa.Text),
        _refers("import_id", "ledger_imports"),
    )
    op.create_table(
        "ledger_rejections",
        *_keys(sa.Integer, "import_id line"),
        *_columns(sa.Text, "entry calendar account history batch document"),
        *_columns(sa.Text, "entry_status message status"),
        sqlite_with_rowid=False,
    )
    make_append_only("ledger_rejections")


def _history() -> None:
    _numbered_table(
        "ledger_events",
        *_columns(sa.Integer, "company_id"),
        *_columns(sa.DateTime(timezone=True), "at"),
        *_columns(sa.Text, "kind actor"),
        sa.Column("import_id", sa.Integer),
        sa.Column("reason", sa.Text),
        _refers("company_id", "ct_controle"),
        _refers("import_id", "ledger_imports"),
    )
    op.create_table(
        "ledger_changes",
        *_keys(sa.Integer, "event_id position"),
        *_columns(sa.Integer, "docto_id"),
        *_columns(sa.Text, "action lote documento codigo"),
        *(sa.Column(f"{age}_{n}", kind) for age in ("new", "old") for n, kind in _ENTRY.items()),
        sqlite_with_rowid=False,
    )
    make_append_only("ledger_events")
    make_append_only("ledger_changes")
