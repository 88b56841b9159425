"""Evaluates the little of DAX that the project uses, by its rules for blanks and contexts.

It knows nothing of Lastro. A name or a function that it does not know is an error.
"""

import operator
import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache

_TOKEN = re.compile(r""""[^"]*"|'[^']*'(?:\[[^]]+\])?|\[[^]]+\]|\w+|==|<=|&&|\|\||\S""")
_LEVELS = (("||",), ("&&",), ("=", "==", ">", "<=", "IN"), ("&",), ("+", "-"))
_COMPARE = {"=": operator.eq, ">": operator.gt, "<=": operator.le}


class DaxError(Exception):
    pass


@cache
def parse(text):
    tokens = _TOKEN.findall(text)[::-1]

    def take(expected):
        assert tokens.pop() == expected, text

    def listed(end):
        items = []
        while tokens[-1] != end:
            if items:
                take(",")
            items.append(expression())
        take(end)
        return items

    def expression(level=0):
        if level == len(_LEVELS):
            return term()
        left = expression(level + 1)
        while tokens and tokens[-1] in _LEVELS[level]:
            left = ("binary", tokens.pop(), left, expression(level + 1))
        return left

    def term():
        token = tokens.pop()
        if token == "VAR":
            name, _, value, _ = tokens.pop(), take("="), expression(), take("RETURN")
            return ("let", name, value, expression())
        if token == "-":
            return ("binary", "-", ("value", None), term())
        if token == "{":
            return ("set", listed("}"))
        if token[0] == '"' or token.isdigit():
            return ("value", int(token) if token.isdigit() else token[1:-1])
        if token[0] == "[":
            return ("measure", token[1:-1])
        if token[0] == "'":
            table, _, column = token[1:].partition("'")
            return ("column", table, column[1:-1]) if column else ("table", table)
        if tokens and tokens[-1] == "(":
            take("(")
            return ("call", token, listed(")"))
        return ("variable", token)

    tree = expression()
    assert not tokens, text
    return tree


def references(tree):
    if tree and tree[0] in ("table", "column", "measure"):
        yield tree
    for part in tree:
        if isinstance(part, tuple | list):
            yield from references(part)


def _folded(value):
    return value.lower() if isinstance(value, str) else value


@dataclass(frozen=True)
class Context:
    """A row is a dict by (table, column). `filters` give the values that such a key may have."""

    tables: dict
    relationships: list
    measures: dict
    user: str = ""
    filters: dict = field(default_factory=dict)
    row: dict = field(default_factory=dict)
    variables: dict = field(default_factory=dict)

    def visible(self, table):
        rows = self.tables[table]
        for key, values in self.filters.items():
            rows = [row for row in rows if row[key] in values] if key[0] == table else rows
        for many, one in self.relationships:
            if many[0] == table and self.is_filtered(one[0]):
                keys = {row[one] for row in self.visible(one[0])}
                rows = [row for row in rows if row[many] in keys]
        return rows

    def is_filtered(self, table):
        return any(key[0] == table for key in self.filters)

    def at(self, row):
        return replace(self, row=self.row | row)

    def calculating(self):
        """The current row becomes a filter, on its own table and on those that it relates to."""
        related = {one: self.row[many] for many, one in self.relationships if many in self.row}
        filters = {key: {value} for key, value in (self.row | related).items()}
        return replace(self, filters=self.filters | filters, row={})

    def value(self, tree):
        match tree:
            case ("value", value):
                return value
            case ("set", items):
                return [{"value": self.value(item)} for item in items]
            case ("table", name):
                return self.visible(name)
            case ("column", table, name):
                return self.row[table, name]
            case ("measure", name):
                return self.calculating().value(parse(self.measures[name]))
            case ("variable", name):
                return self.variables[name]
            case ("let", name, value, body):
                return replace(self, variables={name: self.value(value)}).value(body)
            case ("binary", sign, left, right):
                return _binary(sign, self.value(left), self.value(right))
            case (_, name, arguments):
                return self._call(name, arguments)

    def _column(self, column):
        return [row[column[1:]] for row in self.visible(column[1])]

    def _call(self, name, arguments):
        match name, arguments:
            case "IF", [test, then, *otherwise]:
                chosen = [then] if self.value(test) else otherwise
                return self.value(chosen[0]) if chosen else None
            case "SWITCH", [wanted, *cases]:
                pairs = zip(cases[::2], cases[1::2], strict=True)
                fits = (then for test, then in pairs if self.value(test) == self.value(wanted))
                return self.value(next(fits, ("value", None)))
            case "CALCULATE", [inner, *removals]:
                context, cleared = self.calculating(), [table[1] for _, _, [table] in removals]
                assert all(removal[1] == "REMOVEFILTERS" for removal in removals)
                kept = {key: v for key, v in context.filters.items() if key[0] not in cleared}
                return replace(context, filters=kept).value(inner)
            case "FILTER", [table, test]:
                return [row for row in self.value(table) if self.at(row).value(test)]
            case "SUMX", [table, each]:
                return _sum(self.at(row).value(each) for row in self.value(table))
            case "SUMMARIZE", [table, *columns]:
                groups = {tuple((c[1:], row[c[1:]]) for c in columns) for row in self.value(table)}
                return [dict(group) for group in groups]
            case "SUM", [column]:
                return _sum(self._column(column))
            case "MAX", [column]:
                return max((v for v in self._column(column) if v is not None), default=None)
            case "HASONEVALUE", [column]:
                return len(set(self._column(column))) == 1
            case "SELECTEDVALUE", [column]:
                return values.pop() if len(values := set(self._column(column))) == 1 else None
            case "ISFILTERED", [("table", table)]:
                return self.is_filtered(table)
            case "ALLNOBLANKROW", [("table", table)]:
                return self.tables[table]
            case "USERPRINCIPALNAME", []:
                return self.user
        return _SCALARS[name](*map(self.value, arguments))


def _binary(sign, left, right):
    match sign:
        case "&&":
            return bool(left and right)
        case "||":
            return bool(left or right)
        case "==":
            return _folded(left) == _folded(right)
        case "IN":
            return any([_folded(left)] == [*map(_folded, row.values())] for row in right)
        case "&":
            return "".join("" if side is None else str(side) for side in (left, right))
        case "+" | "-":
            return _sum([left, -right if sign == "-" and right else right])
    if left is None or right is None:
        zeros = {str: "", datetime: datetime.fromisoformat("1899-12-30")}
        zero = zeros.get(type(right if left is None else left), 0)
        left, right = (zero if side is None else side for side in (left, right))
    return _COMPARE[sign](_folded(left), _folded(right))


def _sum(values):
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def _fail(message):
    raise DaxError(message)


_SCALARS = {
    "TRUE": lambda: True,
    "FALSE": lambda: False,
    "NOT": operator.not_,
    "ISBLANK": lambda value: value is None,
    "ISEMPTY": operator.not_,
    "COUNTROWS": lambda rows: len(rows) or None,
    "CURRENCY": Decimal,
    "CONTAINSSTRING": lambda text, part: part.lower() in text.lower(),
    "FORMAT": lambda moment, _: f"{moment:%Y-%m-%d %H:%M}",
    "UTCNOW": lambda: datetime.now(UTC).replace(tzinfo=None),
    "ERROR": _fail,
}
