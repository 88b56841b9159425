"""How a value is shown, which its column and its type decide."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from markupsafe import Markup, escape

from lastro.language import Language

# In these, None is an unknown figure even when no row has one.
_AMOUNTS = """amount gross fee fees tax_withheld expected confirmed difference provision available
    payable carried_in reported at_stake linked_amount opening closing balance line_amount
    contracted_fee reported_fee above_contract below_contract own_confirmed passed_on
    own_difference"""
_CODES = """status state cause kind type method audit finding verdict basis role change decision
    filtered_by reference_date split_base residual action fee_class"""
_MESSAGES = "detail reasons partial_because advice error fee_terms share"

AMOUNTS, CODES, MESSAGES = (frozenset(names.split()) for names in (_AMOUNTS, _CODES, _MESSAGES))
_TIMES = "\N{MULTIPLICATION SIGN}"
_BARE_AMOUNT = re.compile(r"(?<!\S)(\d[\d.,]*)[.,](\d\d)(?=[,;]? |$)")
_MONTHS = ("month", "competence")
_TONES = {
    "good": "reconciled complete processed approved active done closed accepted imported published",
    "pending": """difference missing_credit partial open disputed carried draft schema_pending
        under_investigation late overdue pending provisional""",
    "unknown": "awaiting_statement unmatched landed queued running",
    "bad": "failed failing rejected refused revoked",
}
_TONE_OF = {code: tone for tone, codes in _TONES.items() for code in codes.split()}


def in_words(language: Language, column: str, value: Any) -> Any:
    """Codes and Lastro's own messages, in the reader's language. All else stays as it is."""
    if isinstance(value, list | tuple):
        return [in_words(language, column, each) for each in value]
    if isinstance(value, bool):
        return language.say("Yes") if value else language.say("No")
    if isinstance(value, str) and (column in CODES or column == "reason"):
        return language.label(value)
    return language.message(value) if isinstance(value, str) and column in MESSAGES else value


def sentence(message: str) -> str:
    """A message starts with a capital, unless its first word is a name such as a file's."""
    first = message.partition(" ")[0]
    text = message[:1].upper() + message[1:] if first.isalpha() else message
    return text if text.endswith((".", "?")) else f"{text}."


def is_figure(rows: Iterable[Mapping[str, Any]], column: str) -> bool:
    return column in AMOUNTS or any(type(row.get(column)) in (Decimal, int) for row in rows)


def money(language: Language, amount: Decimal | None, currency: str | None) -> Markup:
    """What is unknown is a word: to an accountant, a dash is zero."""
    if amount is None:
        return Markup('<span class="unknown">{}</span>').format(language.say("unknown"))
    return Markup('<span class="money">{}</span>').format(language.money(amount, currency))


def priced(language: Language, message: str, currency: str) -> str:
    """One of Lastro's own messages, whose amounts a lower layer writes with no currency."""

    def with_symbol(found: re.Match[str]) -> str:
        units = re.sub(r"\D", "", found[1])
        return language.money(Decimal(f"{units}.{found[2]}"), currency)

    return _BARE_AMOUNT.sub(with_symbol, message)


def arithmetic(language: Language, steps: Iterable[Mapping[str, Any]]) -> str:
    return "; ".join(
        f"{language.label(step['figure'])}: {language.number(step['base'])} {_TIMES} "
        f"{language.digits(step['rate'])} {'≈' if step['is_rounded'] else '='} "
        f"{language.number(step['result'])}"
        for step in steps
    )


def badge(language: Language, code: str) -> Markup:
    tone = _TONE_OF.get(code, "plain")
    return Markup('<span class="badge {}">{}</span>').format(tone, language.label(code))


def cell(language: Language, zone: ZoneInfo | None, row: Mapping[str, Any], column: str) -> Markup:
    value = row.get(column)
    if isinstance(value, Decimal) or (value is None and column in AMOUNTS):
        if value is not None and value.as_tuple().exponent != -2:
            return escape(language.number(value))
        return money(language, value, row.get("currency"))
    if isinstance(value, datetime):
        value = value.astimezone(zone) if zone else value
    if isinstance(value, date):
        text = language.month(value) if column in _MONTHS else language.day(value)
        return Markup('<time datetime="{}">{}</time>').format(value.isoformat(), text)
    if type(value) is int:
        return escape(language.number(value))
    if isinstance(value, str) and column in ("status", "state"):
        return badge(language, value)
    if isinstance(value, str) and column == "cnpj" and len(value) == 14:
        return escape(f"{value[:2]}.{value[2:5]}.{value[5:8]}/{value[8:12]}-{value[12:]}")
    if isinstance(value, str) and column == "source_file":
        return Markup('<span class="file" title="{}">{}</span>').format(value, value.split("/")[-1])
    value = in_words(language, column, value)
    if isinstance(value, str) and column == "fee_terms" and row.get("currency"):
        value = priced(language, value, row["currency"])
    return escape(", ".join(map(str, value)) if isinstance(value, list) else value or "")
