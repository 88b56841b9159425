"""A contract or a partner as it is typed, in a page's form or in JSON."""

import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from lastro.core.errors import RefusedError
from lastro.evidence.scoped.reader import Row
from lastro.formats.exports import plain_text
from lastro.language import Language

RATES = ("share", "fee_rate", "provision_rate")
_LISTS = ("accepted_fees", "recipients", "partners")
_IN_A_ROW = re.compile(r"(\w+)\.([0-9]{1,4})\.(\w+)")

Text = str | None


class Typed(BaseModel, extra="forbid"):
    @classmethod
    def from_fields(cls, fields: Iterable[tuple[str, str]]) -> Self:
        """A row's fields are named as `shares.0.partner`. A list has one item on each line."""
        values: Row = {}
        tables: dict[str, dict[int, Row]] = defaultdict(lambda: defaultdict(dict))
        for name, text in fields:
            into = values
            if found := _IN_A_ROW.fullmatch(name):
                into, name = tables[found[1]][int(found[2])], found[3]
            into[name] = text.splitlines() if name in _LISTS else text
        values |= {name: [rows[n] for n in sorted(rows)] for name, rows in tables.items()}
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
            raise RefusedError(f"a field is missing or wrong ({faults})") from None

    @classmethod
    def from_terms(cls, terms: Row, language: Language) -> Self:
        return cls.model_validate(_as_typed("", terms, language))


class ShareRow(Typed):
    """A `share` such as "40%" or "1/3", or else a fixed `amount`."""

    partner: Text = None
    share: Text = None
    amount: Text = None
    provision_rate: Text = None
    bears_fee: bool | None = None
    bears_chargeback: bool | None = None


class FeeRow(Typed):
    method: Text = None
    installments: Text = None
    fee_rate: Text = None
    fee_fixed: Text = None


class RuleRow(Typed):
    provider: Text = None
    source: Text = None
    payment_id: Text = None
    order_id: Text = None
    method: Text = None
    description: Text = None
    currency: Text = None
    partners: list[str] = []


class AccountRow(Typed):
    account: Text = None
    valid_from: Text = None
    valid_to: Text = None


class ContractForm(Typed):
    """A whole version, as its `terms` are read. A rate is a percentage, with or without its %."""

    id: Text = None
    valid_from: Text = None
    valid_to: Text = None
    corrects: bool = False
    currency: Text = None
    reference_date: Text = None
    as_reported: bool = False
    provision_rate: Text = None
    fee_rate: Text = None
    fee_fixed: Text = None
    accepted_fees: list[str] = []
    refund_returns_fee: bool = False
    split_base: Text = None
    residual: Text = None
    remainder_to: Text = None
    shares: list[ShareRow] = []
    fees: list[FeeRow] = []
    applies_to: list[RuleRow] = []


class PartnerForm(Typed):
    """A whole version, as its `terms` are read."""

    id: Text = None
    name: Text = None
    cnpj: Text = None
    recipients: list[str] = []
    confirmation: Text = None
    paid_by: Text = None
    accounts: list[AccountRow] = []


ROWS: dict[str, type[Typed]] = {
    "shares": ShareRow,
    "fees": FeeRow,
    "applies_to": RuleRow,
    "accounts": AccountRow,
}


def _as_typed(name: str, value: Any, language: Language) -> Any:
    if isinstance(value, dict):
        return {key: _as_typed(key, each, language) for key, each in value.items()}
    if isinstance(value, list):
        return [_as_typed(name, each, language) for each in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Decimal):
        return language.number(value)
    return language.digits(value) if name in RATES else plain_text(value)
