"""Keeping count of the rejected lines that the books still lack, as each sending of a file comes.

A row of `ledger_awaited_lines` is awaited until it is dismissed, its import is undone, or a later
import settles it: by booking the line, or by rejecting it again, which makes a row of its own.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from lastro.formats.ipl import BrokenLine, IplLine, IplName
from lastro.ledger import lot_rules, tables
from lastro.ledger.bulk import insert_rows
from lastro.ledger.checks import Key, Lines, check_lines
from lastro.ledger.companies import Company
from lastro.ledger.entries import INSERT, Change, Rejection
from lastro.ledger.executions import WHOLE_FILE, Execution, is_awaited, standing_imports
from lastro.ledger.lot_store import find_lots, load_lot
from lastro.ledger.planning import absent_entries, lots_written

_LINES_AT_ONCE = 900


class _Line(NamedTuple):
    """`key` is None if the line cannot be known again by its codes. A stray has another date."""

    source: IplLine | BrokenLine
    key: Key | None
    is_stray: bool
    is_repeat: bool


def keep_count(
    connection: sa.Connection,
    company: Company | None,
    execution: Execution,
    lines: Lines,
    changes: Sequence[Change],
    rejections: Sequence[Rejection],
) -> None:
    """Settle what this sending brings, and await what it fails to. Call it before it is booked."""
    pending = _pending(connection, execution) if changes else []
    if changes and not (pending or rejections):
        return
    sent = list(_described(company, execution, lines))
    if pending:
        _settle(connection, execution, pending, sent, changes)
    earlier = standing_imports(connection, execution.company_id, execution.file_name)
    if not changes and earlier and _is_old_news(execution, earlier[-1]):
        return
    rejected = {rejection.line for rejection in rejections}
    lacking = [line for line in sent if line.source.number in rejected]
    if not changes and not any(line.source.day == execution.day for line in sent):
        lacking, awaits_the_file = [], True  # Some other file under this name, or none at all.
    elif company:
        booked = _booked_already(connection, company, execution, lacking)
        lacking = [line for line in lacking if line.source.number not in booked]
        is_refused_version = not (changes or lacking or execution.completing)
        awaits_the_file = is_refused_version and _drops_entries(connection, earlier, sent)
    else:
        awaits_the_file = False
    rows: list[tuple[object, ...]] = [
        (line.source.number, *(line.key or (None,) * 3), _content(line.source), line.is_stray)
        for line in lacking
    ]
    rows += [(WHOLE_FILE, None, None, None, None, True)] if awaits_the_file else []
    columns = ("line", "lot_code", "document", "entry", "content", "is_stray")
    rows = [(execution.id, False, *row) for row in rows]
    insert_rows(connection, tables.awaited, ("import_id", "dismissed", *columns), rows)


def mark(connection: sa.Connection, rows: Iterable[Any], **values: object) -> None:
    """Set columns of these awaited lines, of which a refused file may have 99,999."""
    numbers = defaultdict(list)
    for row in rows:
        numbers[row.import_id].append(row.line)
    for import_id, lines in numbers.items():
        its = tables.awaited.update().filter_by(import_id=import_id).values(**values)
        for start in range(0, len(lines), _LINES_AT_ONCE):
            some = lines[start : start + _LINES_AT_ONCE]
            connection.execute(its.where(tables.awaited.c.line.in_(some)))


def unsettle(connection: sa.Connection, undone: Execution) -> None:
    """Await again the lines that an import had brought."""
    its = tables.awaited.update().filter_by(settled_by=undone.id)
    connection.execute(its.values(settled_by=None))


def _described(company: Company | None, execution: Execution, lines: Lines) -> Iterator[_Line]:
    """With no company, the layout is a guess, and so are the codes."""
    only_document = company and lot_rules.only_document(company.documento)
    first_with: dict[Key, IplLine | BrokenLine] = {}
    for line in lines:
        is_shifted = isinstance(line, BrokenLine) and line.shifted
        is_stray = not is_shifted and line.day not in (None, execution.day)
        if company is None or is_shifted or not (line.lot and line.entry):
            yield _Line(line, None, is_stray, is_repeat=False)
            continue
        key = (line.lot, only_document or line.document or "", line.entry)
        first = first_with.setdefault(key, line)
        # Another entry under a code that is taken will have to come under a new one.
        needs_a_code = first is not line and not _says_the_same(first, line)
        yield _Line(line, None if needs_a_code else key, is_stray, is_repeat=first is not line)


def _says_the_same(one: IplLine | BrokenLine, other: IplLine | BrokenLine) -> bool:
    return isinstance(one, IplLine) and _content(one) == _content(other)


def _content(line: IplLine | BrokenLine) -> str:
    """What a line says apart from its codes, or what is wrong with it, in a few characters."""
    if isinstance(line, IplLine):
        said: object = (line.day, line.debit, line.credit, line.cents, line.history, line.text)
    else:
        said = line.problems
    return hashlib.sha256(ascii(said).encode()).hexdigest()[:24]


def _pending(connection: sa.Connection, execution: Execution) -> list[Any]:
    source = tables.imports.c
    query = (
        sa.select(tables.awaited)
        .join(tables.imports, source.id == tables.awaited.c.import_id)
        .where(source.file_name == execution.file_name, is_awaited())
        .where((source.company_id == execution.company_id) | source.company_id.is_(None))
    )
    return list(connection.execute(query.order_by("import_id", "line")))


def _settle(
    connection: sa.Connection,
    execution: Execution,
    pending: list[Any],
    sent: list[_Line],
    changes: Sequence[Change],
) -> None:
    keys = {line.key for line in sent if line.key}
    # A row that a migration made has only its entry code.
    known = keys | {(None, None, code) for _, _, code in keys}
    awaited_keys = set(map(_key, pending))
    inserted = {change.new.line for change in changes if change.action == INSERT and change.new}
    newcomers = Counter(
        _content(line.source)
        for line in sent
        if line.source.number in inserted and line.key not in awaited_keys
    )
    by_import = defaultdict(list)
    for row in pending:
        by_import[row.import_id].append(row)
    settled = []
    for import_id, rows in by_import.items():
        renumbered, missing = newcomers.copy(), []
        for row in rows:
            if _key(row) in known:
                settled.append(row)
            elif renumbered[row.content]:
                renumbered[row.content] -= 1
                settled.append(row)
            else:
                missing.append(row)
        # What has no key to be known by can only be told to have come when the whole file has.
        unknown = [row for row in missing if row.is_stray or row.entry is None]
        if missing and missing == unknown and _accepted_keys(connection, import_id) <= keys:
            is_as_long = len(sent) >= _lines_expected(connection, import_id)
            settled += [row for row in missing if row.is_stray or is_as_long]
    mark(connection, settled, settled_by=execution.id)


def _key(row: Any) -> tuple[object, ...]:
    return row.lot_code, row.document, row.entry


def _accepted_keys(connection: sa.Connection, import_id: int) -> set[Key]:
    change, written, source = tables.changes.c, tables.import_lots.c, tables.imports.c
    query = sa.select(written.lot_code, change.documento, change.codigo).where(
        source.id == import_id,
        change.event_id == source.event_id,
        written.import_id == source.id,
        written.lote == change.lote,
    )
    return {(lot, document, code) for lot, document, code in connection.execute(query)}


def _lines_expected(connection: sa.Connection, import_id: int) -> int:
    """How many lines a mended copy of an import's file should have."""
    lines = connection.scalar(sa.select(tables.imports.c.lines).filter_by(id=import_id))
    spared = sa.select(sa.func.count()).select_from(tables.awaited).filter_by(import_id=import_id)
    spared = spared.where(tables.awaited.c.dismissed | tables.awaited.c.is_stray)
    return (lines or 0) - (connection.scalar(spared) or 0)


def _is_old_news(execution: Execution, in_the_books: Execution) -> bool:
    """Whether a refused file is the version that was booked, or one that a queue had held up."""
    is_overtaken = execution.delivery and in_the_books.received_at > execution.received_at
    return bool(is_overtaken or in_the_books.sha256 == execution.sha256)


def _booked_already(
    connection: sa.Connection, company: Company, execution: Execution, rejected: list[_Line]
) -> set[int]:
    """The numbers of the rejected lines that the books hold just as they are."""
    lines = [line.source for line in rejected if not line.is_repeat]
    inserts = check_lines(company, lines, execution.id).inserts
    name = IplName(execution.fund, execution.day)
    ids = find_lots(connection, company, name, {insert.lot for insert in inserts})
    lots = {code: load_lot(connection, id_).entries for code, id_ in ids.items()}
    return {
        new.line
        for _, lot, document, code, _, new in inserts
        if new and (old := lots.get(lot, {}).get((document, code))) and old.content == new.content
    }


def _drops_entries(connection: sa.Connection, earlier: list[Execution], sent: list[_Line]) -> bool:
    ids = lots_written(connection, earlier)
    lots = {code: load_lot(connection, id_) for code, id_ in ids.items()}
    return bool(absent_entries(lots, earlier, {line.key for line in sent if line.key}))
