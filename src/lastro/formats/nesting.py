"""Holding JSON and TOML to the limit on nesting, since their readers recurse."""

import json
import re
from typing import Any

from lastro.formats import limits

_STRING = r'"(?>[^"\\]++|\\.)*+"?'
_NEXT_BRACKET = r"(?>[^\[\]{}%s]++|%s)*+(?:(?P<opens>[\[{])|[\]}]|\Z)"
_IN_JSON = re.compile(_NEXT_BRACKET % ('"', _STRING), re.DOTALL)
_TOML_TEXT = r"""\#[^\n]*|"{3}(?:[^\\]|\\.)*?(?:"{3,}|\Z)|'{3}.*?(?:'{3,}|\Z)|'[^']*+'?"""
_IN_TOML = re.compile(_NEXT_BRACKET % ("\"'#", f"{_TOML_TEXT}|{_STRING}"), re.DOTALL)
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?>[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(f"(?:{_KEY_PART}){{{limits.NESTING.most}}}")


def json_value_at(decoder: json.JSONDecoder, text: str, start: int, name: str) -> tuple[Any, int]:
    """The value that starts there, and where it ends. Raises LimitError or JSONDecodeError."""
    try:
        value, end = decoder.raw_decode(text, start)
    except RecursionError:
        _check_brackets(_IN_JSON, text, start, len(text), name)
        raise
    _check_brackets(_IN_JSON, text, start, end, name)
    return value, end


def check_toml_nesting(text: str, name: str) -> None:
    if key := _DEEP_KEY.search(text):
        raise limits.NESTING.refusal(name, text.count("\n", 0, key.start()) + 1)
    _check_brackets(_IN_TOML, text, 0, len(text), name)


def _check_brackets(brackets: re.Pattern[str], text: str, start: int, end: int, name: str) -> None:
    if text.count("[", start, end) + text.count("{", start, end) <= limits.NESTING.most:
        return
    depth = 0
    for bracket in brackets.finditer(text, start, end):
        depth += 1 if bracket["opens"] else -1
        if depth > limits.NESTING.most:
            raise limits.NESTING.refusal(name, text.count("\n", 0, bracket.end()) + 1)
