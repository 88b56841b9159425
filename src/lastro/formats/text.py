"""Decoding text files as people really save them."""

import codecs
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from lastro.core.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_HEAD_BYTES = 200
_NO_TEXT = "this is not UTF-8, UTF-16 or Windows-1252 text"
_END_OF_FILE_MARK = "\x1a"


def declared_encoding(head: bytes) -> str | None:
    """The encoding that a file's first bytes give away, if they do."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    pairs = len(head[:200]) // 2
    for offset, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
        if pairs >= 2 and head[offset:200:2].count(0) > pairs * 3 // 4:
            return encoding
    return None


def text_lines(path: Path) -> Iterator[str]:
    """The lines of a file, with their ends. Raises UnicodeError at one that is no text."""
    with path.open("rb") as file:
        declared = declared_encoding(file.read(_HEAD_BYTES))
    is_wide = declared not in (None, "utf-8-sig")
    with path.open(encoding=declared if is_wide else "latin-1", newline="") as file:
        for line in file:
            yield line if is_wide or line.isascii() else decode_line(line.encode("latin-1"))


def decode_line(line: bytes) -> str:
    """UTF-8, or else Windows-1252. One damaged line must not change how the others read."""
    try:
        return line.decode("utf-8-sig")
    except UnicodeDecodeError:
        return line.decode("cp1252")


def decode_text(data: bytes, name: str) -> str:
    """Decode a whole file, less its byte-order and end-of-file marks."""
    declared = declared_encoding(data)
    try:
        return data.decode(declared or "utf-8").rstrip(_END_OF_FILE_MARK)
    except UnicodeDecodeError as error:
        if declared not in (None, "utf-8-sig"):
            raise InputError(name, data[: error.start].count(b"\n") + 1, _NO_TEXT) from None
    lines = []
    for number, line in enumerate(data.splitlines(keepends=True), start=1):
        try:
            lines.append(decode_line(line))
        except UnicodeDecodeError:
            raise InputError(name, number, _NO_TEXT) from None
    return "".join(lines).rstrip(_END_OF_FILE_MARK)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(str(path), None, f"cannot be read: {error.strerror}") from error


def fold_name(text: str) -> str:
    """`Data da Venda` as `data_da_venda`: a name less its case, accents and punctuation."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "_".join("".join(c if c.isalnum() else " " for c in letters).lower().split())
