"""Any paginated JSON API, as described in `lastro.toml`."""

import json
import re
from dataclasses import asdict
from functools import partial

from lastro.collect.client import Access
from lastro.collect.paging import ByCursor, ByLastId, ByOffset, ByPageNumber, ByUrl, Paging
from lastro.collect.plans import Api, Listing
from lastro.collect.providers import TIME_FORMATS, between, required_url
from lastro.formats.providers.mapped import EVENT_TYPES, MARK, FieldMapping
from lastro.formats.records import EVENTS, FIELDS
from lastro.formats.text import decode_text
from lastro.formats.toml_file import Section

KEYS = (
    *("path", "auth", "query", "records", "id", "paging", "window"),
    *("amounts", "debits", "fields", "types", "constants"),
)

_PAGING_KEYS = {
    "cursor": ("parameter", "next"),
    "last_id": ("parameter", "more"),
    "url": ("next",),
    "offset": ("parameter", "more"),
    "page": ("parameter", "first", "total", "more"),
}


def generic(section: Section) -> Api:
    mapping, window = _mapping(section), section.section("window")
    window.allow_only(["since", "until", "format"])
    spell = TIME_FORMATS[window.choice("format", tuple(TIME_FORMATS))]
    query = section.section("query")
    listing = Listing(
        "records",
        section.need("path", str).lstrip("/"),
        _paging(section),
        {name: _query_value(query, name) for name in query.values},
        between(window.get("since", str), window.get("until", str), spell),
        records=mapping.records,
        id=mapping.id,
        wrap=partial(_with_mapping, mapping),
    )
    scheme = section.parsed("auth", _parse_scheme) or "bearer"
    return Api(Access(required_url(section, "base_url"), scheme), (listing,))


def _query_value(query: Section, name: str) -> str:
    value = query.values[name]
    if not isinstance(value, str | int):
        raise query.error(name, f"{name} must be text, a whole number, true or false")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _parse_scheme(text: str) -> str:
    if not re.fullmatch(r"bearer|basic|header:[A-Za-z][A-Za-z0-9_-]*", text):
        raise ValueError('use "bearer", "basic" or "header:NAME"')
    return text


def _paging(collector: Section) -> Paging:
    section = collector.section("paging")
    style = _explicit(section, "style", tuple(_PAGING_KEYS))
    section.allow_only(["style", *_PAGING_KEYS[style]])
    if style == "url":
        return ByUrl(section.get("next", str))
    parameter, more = section.need("parameter", str), section.get("more", str)
    if style == "cursor":
        return ByCursor(parameter, section.need("next", str))
    if style == "last_id":
        return ByLastId(parameter, section.need("more", str))
    if style == "offset":
        return ByOffset(parameter, more)
    return ByPageNumber(parameter, section.need("first", int), section.get("total", str), more)


def _explicit(section: Section, key: str, choices: tuple[str, ...]) -> str:
    """A choice with no default, since a wrong guess would misread with no sign."""
    if key not in section.values:
        raise section.error(None, f"{key} is missing: use one of {', '.join(choices)}")
    section.need(key, str)
    return section.choice(key, choices)


def _mapping(section: Section) -> FieldMapping:
    fields, constants, types = map(section.section, ("fields", "constants", "types"))
    names = set(FIELDS[EVENTS]) - {"provider", "fingerprint"}
    fields.allow_only(names)
    constants.allow_only(names - {"amount", "fee"})
    for name in ("payment_id", "type", "event_date", "amount"):
        if name not in fields.values and name not in constants.values:
            raise fields.error(None, f"fields lacks {name}: give its path in a record")
    return FieldMapping(
        provider=section.get("provider", str) or section.path[-1],
        records=section.get("records", str) or "",
        id=section.get("id", str) or "id",
        amounts=_explicit(section, "amounts", ("cents", "decimal")),
        debits=section.choice("debits", ("positive", "negative")),
        fields={name: fields.need(name, str) for name in fields.values},
        types={sent: _explicit(types, sent, EVENT_TYPES) for sent in types.values},
        constants={name: constants.need(name, str) for name in constants.values},
    )


def _with_mapping(mapping: FieldMapping, body: bytes) -> bytes:
    reply = decode_text(body, "the reply")
    return f'{{"{MARK}": {json.dumps(asdict(mapping))},\n"reply": {reply}}}'.encode()
