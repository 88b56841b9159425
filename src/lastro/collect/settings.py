"""The `[collectors.NAME]` tables of `lastro.toml`."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path

from lastro.collect import generic, providers
from lastro.collect.plans import Api, Collector
from lastro.collect.secrets import parse_place
from lastro.core.errors import RefusedError
from lastro.formats.text import typed_path
from lastro.formats.toml_file import Section
from lastro.store.workspace import Workspace

_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_-]{0,62}[A-Za-z0-9])?")
_SHARED_KEYS = (
    *("api", "base_url", "secret", "since", "overlap_days", "timeout_seconds", "provider"),
    *("certificate", "certificate_key", "authority"),
)
_APIS: dict[str, tuple[Callable[[Section], Api], tuple[str, ...]]] = {
    "pagarme": (providers.pagarme, ("page_size", "settlements")),
    "asaas": (providers.asaas, ("page_size",)),
    "stripe": (providers.stripe, ("page_size", "account")),
    "pix": (providers.pix, ("page_size", "token_url", "client_id")),
    "json": (generic.generic, generic.KEYS),
}


def read_collectors(workspace: Workspace) -> dict[str, Collector]:
    table = workspace.settings.collectors
    return {name: read_collector(workspace, name) for name in (table.values if table else ())}


def read_collector(workspace: Workspace, name: str) -> Collector:
    """A mistake in another collector's table does not keep this one from being read."""
    if (table := workspace.settings.collectors) is None:
        raise RefusedError(f"{name!r} is not a collector")
    return _collector(name, table.section(name), workspace.root)


def _collector(name: str, section: Section, root: Path) -> Collector:
    def file(key: str) -> Path | None:
        return section.parsed(key, lambda text: root / typed_path(text))

    if not _NAME.fullmatch(name):
        raise section.error(None, f"{name!r} cannot name a collector: use letters, digits, - and _")
    section.need("api", str)
    describe, own_keys = _APIS[section.choice("api", tuple(_APIS))]
    section.allow_only([*_SHARED_KEYS, *own_keys])
    secret = section.parsed("secret", parse_place)
    if secret is None:
        raise section.error(None, 'secret is missing: say where it is kept, such as "env:NAME"')
    if file("certificate_key") and not file("certificate"):
        raise section.error("certificate_key", "certificate_key needs certificate")
    return Collector(
        name=name,
        api=describe(section),
        secret=secret,
        since=section.need("since", date),
        overlap=timedelta(days=_positive(section, "overlap_days", default=3)),
        timeout_seconds=_positive(section, "timeout_seconds", default=60),
        provider=section.get("provider", str),
        certificate=file("certificate"),
        certificate_key=file("certificate_key"),
        authority=file("authority"),
    )


def _positive(section: Section, key: str, *, default: int) -> int:
    value = section.get(key, int)
    if value is not None and not 1 <= value <= 999:
        raise section.error(key, f"{key} must be from 1 to 999")
    return value or default
