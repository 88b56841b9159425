"""Lastro from Python. These names are public, and every other module is internal."""

from lastro.backups.restoring import restore
from lastro.backups.saving import backup
from lastro.closing.backfill import backfill
from lastro.closing.deciding import decide
from lastro.closing.dry_run import dry_run
from lastro.closing.handing_over import withdraw_loads
from lastro.closing.months import close as close_month
from lastro.closing.months import reopen as reopen_month
from lastro.closing.posting import post as post_month
from lastro.closing.tracing import explain_entry
from lastro.collect.loop import collect
from lastro.core.errors import InputError, InvariantError, LastroError, RefusedError, StorageError
from lastro.core.splitting import split
from lastro.drafting.proposal import draft_contracts
from lastro.evidence.arrow_tables import query, table
from lastro.evidence.explanation import explain
from lastro.evidence.listing import Days
from lastro.evidence.reports import report
from lastro.evidence.trail import explain_order, explain_payment
from lastro.pipeline.approving import WouldQuarantineError, approve_drafts
from lastro.pipeline.contract_files import import_contracts
from lastro.pipeline.ingestion import ingest
from lastro.pipeline.inspection import inspect_file
from lastro.pipeline.loads import LoadOptions
from lastro.pipeline.runner import run
from lastro.pipeline.schemas import approve_schemas
from lastro.pipeline.spark import Spark
from lastro.pipeline.verification import verify
from lastro.pipeline.withdrawing import restore_loads
from lastro.registry.audit import Actor
from lastro.registry.revocations import revoke_version
from lastro.store.workspace import Workspace

__all__ = [
    "Actor",
    "Days",
    "InputError",
    "InvariantError",
    "LastroError",
    "LoadOptions",
    "RefusedError",
    "Spark",
    "StorageError",
    "Workspace",
    "WouldQuarantineError",
    "approve_drafts",
    "approve_schemas",
    "backfill",
    "backup",
    "close_month",
    "collect",
    "decide",
    "draft_contracts",
    "dry_run",
    "explain",
    "explain_entry",
    "explain_order",
    "explain_payment",
    "import_contracts",
    "ingest",
    "inspect_file",
    "post_month",
    "query",
    "reopen_month",
    "report",
    "restore",
    "restore_loads",
    "revoke_version",
    "run",
    "split",
    "table",
    "verify",
    "withdraw_loads",
]
