"""Lastro from Python. These names are public, and every other module is internal."""

from lastro.core.errors import InputError, InvariantError, LastroError, RefusedError, StorageError
from lastro.core.splitting import split
from lastro.drafting.proposal import draft_contracts
from lastro.evidence.explanation import explain
from lastro.evidence.reports import report
from lastro.pipeline.contract_files import import_contracts
from lastro.pipeline.ingestion import ingest
from lastro.pipeline.inspection import inspect_file
from lastro.pipeline.loads import LoadOptions
from lastro.pipeline.runner import run
from lastro.pipeline.schemas import approve_schemas
from lastro.pipeline.verification import verify
from lastro.registry.approval import approve_drafts
from lastro.registry.audit import Actor
from lastro.store.workspace import Workspace

__all__ = [
    "Actor",
    "InputError",
    "InvariantError",
    "LastroError",
    "LoadOptions",
    "RefusedError",
    "StorageError",
    "Workspace",
    "approve_drafts",
    "approve_schemas",
    "draft_contracts",
    "explain",
    "import_contracts",
    "ingest",
    "inspect_file",
    "report",
    "run",
    "split",
    "verify",
]
