"""The ledger's closed months, and the funds that a company takes."""

import json
import re
from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("ct_controle", sa.Column("funds", sa.Text))
    closed = op.create_table(
        "ledger_closed_periods",
        sa.Column("company_id", sa.Integer, sa.ForeignKey("ct_controle.id"), primary_key=True),
        sa.Column("period", sa.Text, primary_key=True),
    )
    op.bulk_insert(closed, [{"company_id": id_, "period": period} for id_, period in _closed()])
    _keep_shared_companies()


def _closed() -> list[tuple[int, str]]:
    """The months that are not open, and that have entries or that the trail says were closed."""
    run = op.get_bind().exec_driver_sql
    moved = run("SELECT DISTINCT company_id, day FROM ledger_movements")
    found = {(company_id, str(day)[:7]) for company_id, day in moved}
    for company_id, details in run(
        "SELECT c.id, a.details FROM audit_trail a "
        "JOIN ct_controle c ON a.subject = c.empresa || '/' || c.filial "
        "WHERE a.action IN ('ledger.period', 'ledger.setup')"
    ):
        found |= {(company_id, p) for p in re.findall(r'"period (\d{4}-\d\d) closed"', details)}
    still_open = run("SELECT company_id, period FROM ledger_open_periods")
    return sorted(found - {(company_id, period) for company_id, period in still_open})


def _keep_shared_companies() -> None:
    """A company that several funds feed goes on taking them."""
    connection, funds = op.get_bind(), defaultdict(list)
    for company_id, fund in connection.exec_driver_sql(
        "SELECT company_id, fund FROM ledger_funds UNION SELECT company_id, fund "
        "FROM ledger_imports WHERE event_id IS NOT NULL AND NOT undone"
    ):
        if not fund.startswith("LASTRO-"):
            funds[company_id].append(fund)
    update = sa.text("UPDATE ct_controle SET funds = :funds WHERE id = :id")
    for company_id, its in funds.items():
        if len(its) > 1:
            connection.execute(update, {"funds": json.dumps(sorted(its)), "id": company_id})
