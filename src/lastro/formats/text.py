"""Decoding text files as people really save them."""

import codecs
import unicodedata
from pathlib import Path

from lastro.core.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BLOCK_BYTES = 1 << 20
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


def detect_encoding(path: Path) -> str:
    """The declared encoding, else UTF-8 if the whole file is that, else Windows-1252."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    with path.open("rb") as file:
        block = file.read(_BLOCK_BYTES)
        if encoding := declared_encoding(block):
            return encoding
        try:
            while block:
                decoder.decode(block)
                block = file.read(_BLOCK_BYTES)
            decoder.decode(b"", final=True)
        except UnicodeDecodeError:
            return "cp1252"
    return "utf-8"


def decode_text(data: bytes, name: str) -> str:
    """Decode a whole file, less its byte-order and end-of-file marks."""
    declared = declared_encoding(data)
    line = None
    for encoding in [declared] if declared else ["utf-8", "cp1252"]:
        try:
            return data.decode(encoding).rstrip(_END_OF_FILE_MARK)
        except UnicodeDecodeError as error:
            line = data[: error.start].count(b"\n") + 1
    raise InputError(name, line, "this is not UTF-8, UTF-16 or Windows-1252 text")


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(str(path), None, f"cannot be read: {error.strerror}") from error


def fold_name(text: str) -> str:
    """`Data da Venda` as `data_da_venda`: a name less its case, accents and punctuation."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "_".join("".join(c if c.isalnum() else " " for c in letters).lower().split())
