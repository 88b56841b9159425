"""A CNAB 240 boleto return: each title's segment T and the segment U that follows it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from lastro.formats.bank.boletos import Codes, Title
from lastro.formats.bank.cnab_lines import Line, Span, day_first, implied_cents
from lastro.formats.documents import Values


@dataclass(frozen=True)
class _SegmentT:
    bank_id: Span
    document: Span
    due: Span
    face: Span
    company_reference: Span
    fee: Span


_FEBRABAN = _SegmentT((38, 57), (59, 73), (74, 81), (82, 96), (106, 130), (199, 213))
_SEGMENTS = {"033": _SegmentT((41, 53), (55, 69), (70, 77), (78, 92), (101, 125), (194, 208))}
_ITAU = "341"
_USUAL_CODES = Codes(paid=("06", "17"), taken_back=("44",))
_ITAU_TARIFFS = (*range(26, 31), *range(33, 47), 48, *range(51, 57), 61, 62, *range(85, 94))
_CODES = {
    "104": Codes(paid=("06", "17", "46"), taken_back=("44", "47"), online=("46", "47")),
    _ITAU: Codes(
        paid=("06", "08"),
        closed="10",
        charged=tuple(map(str, _ITAU_TARIFFS)),
        notices=(*_USUAL_CODES.notices, "15", "16", "17", "18"),
    ),
}
_SUPPLEMENTS = ("3W", "3Y")


def batch_titles(header: Line, details: list[Line], sending: int) -> Iterator[Title]:
    bank = header.at(1, 3)
    groups: list[list[Line]] = []
    for line in details:
        if _segment(line) == "3U" and groups and list(map(_segment, groups[-1])) == ["3T"]:
            groups[-1].append(line)
        elif _segment(line) not in _SUPPLEMENTS:
            groups.append([line])
    for lines in groups:
        payload, values = "\n".join(line.text for line in lines), Values(lines[0].number)
        title = Title(payload, values, bank, _CODES.get(bank, _USUAL_CODES), sending)
        if fault := _fault(lines):
            values.reject("unreadable_record", fault)
        else:
            _fill(title, *lines)
        yield title


def _segment(line: Line) -> str:
    return line.at(8) + line.at(14)


def _fault(lines: list[Line]) -> str | None:
    if damage := next(filter(None, (line.damage for line in lines)), None):
        return damage
    if len(lines) == 1:
        alone = {"3T": "the segment T has no segment U", "3U": "the segment U has no segment T"}
        return alone.get(_segment(lines[0]), "this is not a segment of a boleto return")
    t, u = lines
    if t.at(16, 17) != u.at(16, 17):
        return f"the segment T has code {t.at(16, 17)}, but its U has {u.at(16, 17)}"
    # Were lines lost between them, one title would get another's money.
    if (u.count(9, 13) or 0) - (t.count(9, 13) or 0) not in (0, 1):
        return f"the segment T is number {t.at(9, 13)}, but the U after it is {u.at(9, 13)}"
    return None


def _fill(title: Title, t: Line, u: Line) -> None:
    layout, values = _SEGMENTS.get(title.bank, _FEBRABAN), title.values

    def cents(name: str, line: Line, span: Span) -> int | None:
        return values.cents(name, line.digits(span), implied_cents)

    title.code = t.at(16, 17)
    title.bank_id = t.unless_zeros(layout.bank_id)
    title.company_reference = t.unless_zeros(layout.company_reference)
    title.document = t.unless_zeros(layout.document)
    title.face_cents = cents("the face value", t, layout.face)
    title.fee_cents = cents("the fee", t, layout.fee)
    title.stated_cents = title.paid_cents = cents("the amount paid", u, (78, 92))
    title.expenses_cents = cents("the other expenses", u, (108, 122))
    title.occurred_on = values.day("the date", u.unless_zeros((138, 145)), day_first)
    title.credited_on = values.day("the credit date", u.unless_zeros((146, 153)), day_first)
    # A title that is due on sight has a code here, such as 11111111.
    with suppress(ValueError):
        title.due_on = day_first(t.at(*layout.due))
    if title.bank == _ITAU:
        interest, discount, rebate = (u.count(first, first + 14) or 0 for first in (18, 33, 48))
        owed = (title.face_cents or 0) + interest - discount - rebate
        title.paid_cents = title.paid_before_fee(owed)
