"""Decoding text files as people really save them."""

import codecs
import os
import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from lastro.core.errors import InputError
from lastro.formats import limits
from lastro.formats.limits import Limit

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
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_NOT_IN_A_NAME = re.compile(r"[^0-9a-z]+")


def declared_encoding(head: bytes) -> str | None:
    """The encoding that a file's first bytes give away, if they do."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    pairs = len(head[:_HEAD_BYTES]) // 2
    for offset, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
        if pairs >= 2 and head[offset:_HEAD_BYTES:2].count(0) > pairs * 3 // 4:
            return encoding
    return None


def wide_encoding(path: Path) -> str | None:
    """The file's encoding, if it is UTF-16 or UTF-32."""
    with path.open("rb") as file:
        declared = declared_encoding(file.read(_HEAD_BYTES))
    return None if declared == "utf-8-sig" else declared


def head_text(path: Path, size: int) -> str:
    """Enough of the file to tell its format, from its first visible character."""
    with path.open("rb") as file:
        head = file.read(size)
    return head.decode(declared_encoding(head) or "utf-8", errors="replace").lstrip()


def text_lines(path: Path, name: str | None = None) -> Iterator[str]:
    """The lines of a file, with their ends. Raises UnicodeError at one that is no text."""
    encoding, most = wide_encoding(path), limits.LINE_BYTES.most
    with path.open(encoding=encoding or "latin-1", newline="") as file:
        for number, line in enumerate(iter(partial(file.readline, most + 1), ""), start=1):
            if len(line) > most:
                raise limits.LINE_BYTES.refusal(name or str(path), number)
            yield line if encoding or line.isascii() else decode_line(line.encode("latin-1"))


def line_blocks(path: Path, size: int) -> Iterator[bytes]:
    """The file in blocks of whole lines, each ended by a line feed, whatever ended it before."""
    most, blocks_given = limits.LINE_BYTES.most, 0
    with path.open("rb") as file:
        while block := file.read(min(size, most)):
            begun = len(block) - 1 - block.rfind(b"\n")
            begun = min(begun, len(block) - 1 - block.rfind(b"\r", len(block) - begun))
            rest = file.readline(most + 1)
            if ended := _LONE_RETURN.search(rest):
                file.seek(ended.end() - len(rest), os.SEEK_CUR)
                rest = rest[: ended.end()]
            if begun + len(rest) > most:
                earlier = islice(line_blocks(path, size), blocks_given)
                lines = sum(each.count(b"\n") for each in chain(earlier, [_with_line_feeds(block)]))
                raise limits.LINE_BYTES.refusal(str(path), lines + 1)
            block = _with_line_feeds(block + rest)
            yield block if block.endswith(b"\n") else block + b"\n"
            blocks_given += 1


def _with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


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


def typed_path(text: str) -> Path:
    """With `~` as the home folder. A `~name` that is no user's stays as it is."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def read_bytes(path: Path, limit: Limit = limits.SETUP_BYTES) -> bytes:
    try:
        return _read_within(path, str(path), limit)
    except OSError as error:
        raise InputError(str(path), None, f"cannot be read: {error.strerror}") from error


def whole_file(path: Path, name: str) -> bytes:
    """A source file of a format that cannot be read a line at a time."""
    data = _read_within(path, name, limits.WHOLE_BYTES)
    limits.WHOLE_LINES.check(count_lines(data), name)
    return data


def count_lines(data: bytes) -> int:
    return data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")


def _read_within(path: Path, name: str, limit: Limit) -> bytes:
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        limit.check(size, name)
        data = file.read(size + 1)
        if len(data) > size:  # It is growing, or is a pipe.
            data += file.read(limit.most + 1 - len(data))
    limit.check(len(data), name)
    return data


def whole_characters(text: str) -> str:
    """JSON cut in the middle of an emoji holds half a character, which UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def fold_name(text: str) -> str:
    """`Data da Venda` as `data_da_venda`: a name less its case, accents and punctuation."""
    if text.isascii():
        return _NOT_IN_A_NAME.sub("_", text.lower()).strip("_")
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "_".join("".join(c if c.isalnum() else " " for c in letters).lower().split())
