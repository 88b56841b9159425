"""The registry's tables. Their triggers and the rule against overlaps are in the migrations."""

from typing import Any

import sqlalchemy as sa

from lastro.store.database import Instant, metadata

audit_trail = sa.Table(
    "audit_trail",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("at", Instant, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("identity", sa.Text, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("details", sa.Text, nullable=False),
    sa.Column("chain_hash", sa.Text, nullable=False),
)


def _versions_of(noun: str, *columns: sa.Column[Any]) -> sa.Table:
    return sa.Table(
        f"{noun}_versions",
        metadata,
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column(f"{noun}_id", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("terms", sa.Text, nullable=False),
        *columns,
        # draft, approved, discarded (never approved), or corrected or revoked (once approved)
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("source_file", sa.Text, nullable=False),
        sa.Column("source_hash", sa.Text, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("drafted_at", Instant, nullable=False),
        sa.Column("approver", sa.Text),
        sa.Column("approved_at", Instant),
        sa.UniqueConstraint(f"{noun}_id", "number", name=f"{noun}_versions_numbered"),
    )


partner_versions = _versions_of("partner", sa.Column("approved_on", sa.Date))

policy_versions = _versions_of("policy")

contract_versions = _versions_of(
    "contract",
    sa.Column("valid_from", sa.Date, nullable=False),
    sa.Column("valid_to", sa.Date),
    # valid_to as written, or else the day before the next version starts
    sa.Column("ends_on", sa.Date),
)

revocations = sa.Table(
    "revocations",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    # partners, contracts or policies
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("version_id", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    # draft, approved or discarded
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("author", sa.Text, nullable=False),
    sa.Column("drafted_at", Instant, nullable=False),
    sa.Column("approver", sa.Text),
    sa.Column("approved_at", Instant),
)

# All that is drafted and then approved, by kind.
TABLES = {
    "partners": partner_versions,
    "contracts": contract_versions,
    "policies": policy_versions,
    "revocations": revocations,
}

accounts = sa.Table(
    "accounts",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("role", sa.Text, nullable=False),
    # A JSON list. Null for all of them.
    sa.Column("companies", sa.Text),
    sa.Column("password_hash", sa.Text, nullable=False),
    sa.Column("is_active", sa.Boolean, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
)

sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("secret_hash", sa.Text, primary_key=True),
    sa.Column("account", sa.Text, sa.ForeignKey("accounts.name"), nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("seen_at", Instant, nullable=False),
)

api_tokens = sa.Table(
    "api_tokens",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("secret_hash", sa.Text, nullable=False),
    sa.Column("account", sa.Text, sa.ForeignKey("accounts.name"), nullable=False),
    sa.Column("label", sa.Text, nullable=False),
    sa.Column("may_write", sa.Boolean, nullable=False),
    sa.Column("created_at", Instant, nullable=False),
    sa.Column("expires_at", Instant, nullable=False),
    sa.Column("revoked_at", Instant),
)

sign_in_attempts = sa.Table(
    "sign_in_attempts",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    # Hashed, since people type their password into the wrong field.
    sa.Column("name_hash", sa.Text, nullable=False),
    sa.Column("address", sa.Text, nullable=False),
    sa.Column("at", Instant, nullable=False),
)
