"""What must hold of any input. Each function raises AssertionError, or whatever Lastro let out."""

import json
import re
import tempfile
from contextlib import suppress
from decimal import Decimal
from functools import cache
from pathlib import Path

from lastro.core.errors import InputError
from lastro.formats.recognition import recognise
from lastro.formats.records import PARTS_PER_RECORD, ReadOptions
from lastro.formats.tables.layout import UnknownHeaderError
from lastro.formats.tables.proposals import with_proposal
from tests import books
from tests import provider_records as sent
from tests.formats.bank import files as bank
from tests.formats.bank import test_camt as camt
from tests.formats.bank import test_mt940 as mt940
from tests.formats.fiscal import files as fiscal
from tests.formats.providers import test_mercadopago as mercadopago
from tests.fuzzing import samples

ACCOUNT = "341/1/100"


@cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="lastro-fuzzing-")


def saved(data, name="file"):
    path = Path(_scratch().name, name)
    path.write_bytes(data)
    return path


def assert_storable(*texts):
    """PostgreSQL takes no null character, and nothing takes half a surrogate pair."""
    for text in texts:
        assert b"\0" not in text.encode(), repr(text)


def read_source(data):
    """The reading and its records, or None if the file is refused."""
    path = saved(data)
    try:
        reading = recognise(path, "file", ReadOptions(ACCOUNT))
        records = list(reading.records())
    except InputError as error:
        is_unknown = isinstance(error, UnknownHeaderError)
        with suppress(InputError):
            error = with_proposal(error, path, None) if is_unknown else error
        assert_storable(str(error))
        return None
    places = [(record.number, record.part) for record in records]
    assert len(set(places)) == len(places), "two records would share an id"
    for record in records:
        assert 0 <= record.part < PARTS_PER_RECORD
        json.dumps([record.payload, record.fields, record.problem], ensure_ascii=False).encode()
    json.dumps([reading.warnings, reading.columns], ensure_ascii=False).encode()
    assert_storable(reading.format, *(period.account for period in reading.periods))
    return reading, records


def is_zero(amount):
    return bool(re.fullmatch(r"[+-]?[0-9]+(\.[0-9]+)?", amount)) and not Decimal(amount)


def assert_says_zero(text):
    """Zero may be read only from a written zero, with no other digit before any exponent."""
    digits = re.sub(r"(?<=[0-9.])[eE][+-]?[0-9]+", "", text)
    assert "0" in digits, f"{text!r} was read as zero"
    assert not re.search("[1-9]", digits), f"{text!r} was read as zero"


def _positional(build, width):
    return lambda text: build(text.zfill(width) if text.isdigit() else text.ljust(width)[:width])


def _three(build, record):
    """A file of three records, given the amount of the second."""
    return lambda amount: build(record(1, "111"), record(2, amount), record(3, "333"))


def _as_number_or_text(text):
    return (
        sent.number(text) if re.fullmatch(r"-?[1-9]?[0-9](\.[0-9]+)?(e-?[0-9]+)?", text) else text
    )


def _in_json(record, name):
    return lambda n, text: record(n) | {name: _as_number_or_text(text)}


def _cnab240_statement(*entries):
    header, _, trailer = bank.statement_batch(bank.segment_e(1))
    unchecked = {(151, 168): 0, 143: " " * 8, (171, 176): 5, (177, 194): "x", (195, 212): "x"}
    return bank.cnab240([header, *entries, trailer | unchecked])


def _mt940_line(n, text):
    return f":61:2607010701C{text}{',' * text.isdigit()}NTRFB{n}\n:86:REPASSE"


def _mercadopago_row(n, text):
    return f'{mercadopago.NOON},{n},release,payment,"{text}",0.00,"{text}",0.00,0.00,1'


def _quoted(build):
    return lambda n, text: build(n, f'"{text}"')


def _order(n, text):
    return samples.order(f"O{n}", text)


def _event(n, text):
    return books.event(amount=text, payment_id=f"P{n}")


def _statement_row(n, text):
    return {"data": f"2{n}/07/2026", "historico": "PIX RECEBIDO", "valor": text}


def _credit_row(n, text):
    return {"data": f"2{n}/07/2026", "historico": "PIX RECEBIDO", "credito": text, "debito": ""}


def _semicolons(*records):
    return samples.csv_of(*records, separator=";")


# No balance or total gives away a fault in these: the reader alone must.
THREE_RECORDS = {
    "ofx": _three(bank.ofx, lambda n, text: bank.ofx_line(text, memo=f"PIX {n}")),
    "cnab240_statement": _three(
        _cnab240_statement,
        lambda n, text: _positional(lambda t: bank.segment_e(0, more={151: t, 169: "C"}), 18)(text),
    ),
    "cnab240_return": _three(
        lambda *titles: bank.cnab240(bank.return_batch(*titles)),
        lambda n, text: _positional(lambda t: bank.title240(number=str(n), u={78: t}), 15)(text),
    ),
    "cnab400": _three(
        bank.cnab400,
        lambda n, text: _positional(lambda t: bank.title400(more={71: str(n), 254: t}), 13)(text),
    ),
    "camt": _three(
        lambda *entries: re.sub("<Bal>.*</Bal>\n", "", camt.camt(*entries)),
        lambda n, text: camt.entry(text),
    ),
    "mt940": _three(
        lambda *lines: mt940.message(*lines, closing=":62F:C260702BRL1421,"), _mt940_line
    ),
    "nfe": _three(lambda *notes: "\n".join(notes), lambda n, text: fiscal.nfe(n, total=text)),
    "json_lines": _three(samples.json_lines, _event),
    "json_array": _three(lambda *events: json.dumps(events), _event),
    "json_orders": _three(samples.json_lines, _in_json(lambda n: _order(n, ""), "amount")),
    "csv_events": _three(samples.csv_of, _quoted(_event)),
    "csv_orders": _three(_semicolons, _order),
    "csv_statement": _three(_semicolons, _statement_row),
    "csv_credits": _three(_semicolons, _credit_row),
    "mercadopago": _three(mercadopago.report, _mercadopago_row),
    "pagarme": _three(samples.page, _in_json(lambda n: sent.payable(id=f"pb_{n}"), "amount")),
    "asaas": _three(samples.page, _in_json(lambda n: sent.asaas_payment(id=f"p{n}"), "value")),
    "asaas_rows": _three(
        samples.page, _in_json(lambda n: sent.asaas_row("TRANSFER", id=f"ftn_{n}"), "value")
    ),
    "pix": _three(samples.page, _in_json(lambda n: sent.pix(endToEndId=f"E{n}"), "valor")),
    "mapped": _three(samples.mapped_page, _in_json(lambda n: samples.mapped_record(n), "total")),
}
# Text with these is more than an amount: it ends its cell, tag or line.
_STRUCTURE = re.compile(r'[\r\n<>&";/]')


def with_amount(data):
    """The first byte picks a format, and the rest is the amount of its second record."""
    name, build = _picked(data)
    text = _STRUCTURE.sub("", data[1:].decode(errors="ignore"))
    text = text[:13] if name.startswith("cnab") else text
    if name == "mt940":  # Its amount ends at the first letter, and a D or C before it is its side.
        text = re.sub("[A-Z]", "", text)
    return name, text, build(text).encode()


def no_silent_zero(data):
    name, text, file = with_amount(data)
    found = _read_three(name, file) or []
    for record in found:
        fields = record.fields or {}
        if not record.problem and is_zero(fields.get("amount", fields.get("total", ""))):
            assert_says_zero(text)


def no_lost_record(data):
    """Three bytes pick a format, a place near its second amount and a cut. The rest go there."""
    name, build = _picked(data)
    sound = build("877").encode()
    _, place, cut = data[:3].ljust(3, b"\0")
    at = max(sound.index(b"877") + place - 128, sound.index(b"111") + 3)
    at = min(at, sound.rindex(b"333"))
    _read_three(name, sound[:at] + data[3:15] + sound[at + cut % 8 :])


def _picked(data):
    return list(THREE_RECORDS.items())[sum(data[:1]) % len(THREE_RECORDS)]


def _read_three(name, data):
    if not (found := read_source(data)):
        return None
    reading, records = found
    is_reported = reading.warnings or any(record.problem or not record.fields for record in records)
    count = len({record.number for record in records})
    assert count >= 3 or is_reported, f"{name}: {3 - count} record(s) vanished from {data!r}"
    return records
