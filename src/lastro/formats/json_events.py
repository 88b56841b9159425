"""Provider events as JSON Lines or as a JSON array."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from lastro.core.errors import InputError
from lastro.formats.records import EVENTS, FIELDS, Reading, Record
from lastro.formats.text import declared_encoding, decode_line, decode_text

_HEAD_BYTES = 1 << 20
_SAMPLE_RECORDS = 1000
_FIELDS_THAT_TELL = 3
_BLANKS = re.compile(r"\s*")
# Numbers stay text here: a record is only being found, not yet read.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)


def read_json_events(path: Path, name: str) -> Reading | None:
    """None if the file is not JSON at all."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    encoding = declared_encoding(head) or "utf-8"
    text = head.decode(encoding, errors="replace").lstrip()
    lines = (line for line in re.split(r"[\r\n]+", text) if line.strip())
    opens_array = re.match(r"\[\s*([{\]]|$)", text)
    if not opens_array and any(map(_is_event, islice(lines, _SAMPLE_RECORDS))):
        if encoding.startswith("utf-8"):
            return Reading(EVENTS, "jsonl", partial(_file_lines, path), json_lines=path)
        data = decode_text(path.read_bytes(), name).encode()
        return Reading(EVENTS, "jsonl", partial(line_records, data, 1))
    if not opens_array and not text.startswith("{"):
        return None

    records = partial(_items, decode_text(path.read_bytes(), name), name)
    sample = list(islice(records(), _SAMPLE_RECORDS))
    if sample and not any(_is_event(record.payload) for record in sample):
        fields = "provider, payment_id, type and amount"
        raise InputError(name, 1, f"this is JSON, but its records lack fields such as {fields}")
    return Reading(EVENTS, "json", records)


def line_records(data: bytes, first_number: int) -> Iterator[Record]:
    """Each line is decoded by itself, so that one damaged line spoils no other."""
    for number, line in enumerate(data.splitlines(), start=first_number):
        line = line.removeprefix(codecs.BOM_UTF8).strip(b"\x1a")
        if line.strip():
            yield _decoded(number, line)


def line_blocks(path: Path, size: int) -> Iterator[bytes]:
    """The file in blocks of whole lines, each ended by a line feed, whatever ended it before."""
    with path.open("rb") as file:
        while block := file.read(size):
            block += file.readline()
            if b"\r" in block:
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield block if block.endswith(b"\n") else block + b"\n"


def _file_lines(path: Path) -> Iterable[Record]:
    return line_records(path.read_bytes(), 1)


def _decoded(number: int, line: bytes) -> Record:
    with suppress(UnicodeDecodeError):
        return Record(number, decode_line(line))
    problem = ("unreadable_record", "the line is not UTF-8 or Windows-1252 text")
    return Record(number, line.decode(errors="backslashreplace"), problem=problem)


def _is_event(text: str) -> bool:
    try:
        value = _DECODER.decode(text)
    except (ValueError, RecursionError):
        return False
    return isinstance(value, dict) and len(value.keys() & FIELDS[EVENTS]) >= _FIELDS_THAT_TELL


def _items(text: str, name: str) -> Iterator[Record]:
    """The items of an array, or objects that follow one another over many lines."""

    def skip_blanks(start: int) -> int:
        return blanks.end() if (blanks := _BLANKS.match(text, start)) else start

    def broken(cause: str) -> InputError:
        return InputError(name, text.count("\n", 0, at) + 1, f"this is not valid JSON: {cause}")

    at, number = skip_blanks(0), 0
    closing = "]" if text.startswith("[", at) else ""
    at = skip_blanks(at + len(closing))
    while text[at : at + 1] != closing:
        try:
            _, end = _DECODER.raw_decode(text, at)
        except json.JSONDecodeError as error:
            at = error.pos
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            raise broken("the file ends too soon" if at >= len(text) else cause) from error
        except RecursionError:
            raise broken("it is nested too deeply") from None
        number += 1
        yield Record(number, text[at:end])
        at = skip_blanks(end)
        if text.startswith(",", at):
            at = skip_blanks(at + 1)
    if (at := skip_blanks(at + 1)) < len(text):
        raise broken("text follows the end of the array")
