"""Finding a file's source, and reading the file as that source's settings say."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from lastro.core.errors import InputError
from lastro.formats.recognition import recognise
from lastro.formats.records import Reading
from lastro.pipeline.loads import LoadOptions
from lastro.store.settings import Settings
from lastro.store.sources import SourceSettings


@dataclass(frozen=True)
class SourceFile:
    """`options` are all that reading the file again takes, whatever becomes of the settings."""

    source: str
    options: LoadOptions
    reading: Reading


def source_named_by(name: str, sources: Mapping[str, SourceSettings]) -> str | None:
    """The source whose `files` pattern the name fits."""
    fitting = [source for source, settings in sources.items() if settings.sends(name)]
    if len(fitting) > 1:
        cause = f"its name fits the sources {' and '.join(fitting)}"
        raise InputError(name, None, f"{cause}: narrow their files, or choose one with --source")
    return fitting[0] if fitting else None


def read_source_file(
    path: Path,
    name: str,
    source: str | None,
    given: LoadOptions,
    settings: Settings,
    *,
    is_preview: bool = False,
) -> SourceFile:
    """What the command says comes first, then the source's settings, then the workspace's."""
    options = _with_settings(given, settings.sources.get(source or ""), settings)
    reading = recognise(path, name, replace(options.for_reading(), is_preview=is_preview))
    if options.kind not in (None, reading.kind):
        cause = f"this is a file of {reading.kind}, and its source sends {options.kind}"
        raise InputError(name, None, cause)
    usual = f"{reading.kind}-{reading.format}"
    if source is None and _with_settings(given, settings.sources.get(usual), settings) != options:
        return read_source_file(path, name, usual, given, settings, is_preview=is_preview)
    if reading.contradiction:
        raise InputError(name, None, reading.contradiction)
    options = options.that_apply(reading.kind, reading.columns is not None)
    return SourceFile(source or usual, options, reading)


def _with_settings(
    given: LoadOptions, source: SourceSettings | None, workspace: Settings
) -> LoadOptions:
    source = source or SourceSettings()
    currency = given.currency or source.currency
    # Unlike the workspace's currency, a source's also stands in for that of its events.
    constants = {"currency": currency} if currency and source.currency else {}
    return replace(
        given,
        account=given.account or source.account,
        currency=currency or workspace.currency,
        decimal=given.decimal or source.decimal,
        date_order=given.date_order or source.dates,
        timezone=given.timezone or workspace.timezone.key,
        constants={**constants, **source.constants, **(given.constants or {})} or None,
        kind=given.kind or source.kind,
        columns=given.columns or dict(source.columns) or None,
    )
