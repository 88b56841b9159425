"""An OFX file's tags, by statement. Banks mix SGML with XML, so no parser of either fits."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r"<!\[CDATA\[(?P<data>.*?)(?:]]>|\Z)|<!--.*?(?:-->|\Z)|<\?[^<>]*>"
    r"|<(?P<closes>/)?(?P<name>[A-Za-z][\w.:-]*)(?:\s+[\w:]+\s*=[^<>]*|\s*/?)>",
    re.DOTALL,
)
_ENTITY = re.compile(r"&(?:[A-Za-z]+|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_STATEMENTS = ("STMTRS", "CCSTMTRS")
_ACCOUNTS = ("BANKACCTFROM", "CCACCTFROM")
# Their leaves have the names of others', so each is kept as `GROUP/LEAF`.
_GROUPS = (
    *("LEDGERBAL", "AVAILBAL", "BALLIST", "BANKTRANLISTP", "CURRENCY", "ORIGCURRENCY"),
    *("BANKACCTTO", "CCACCTTO", "PAYEE"),
)
_ENDS_A_LINE = ("STMTTRN", "BANKTRANLIST", "LEDGERBAL", "OFX", *_STATEMENTS, *_ACCOUNTS)
_IN_NO_GROUP = ("TRNAMT", "DTPOSTED", "FITID", "REFNUM", "CHECKNUM", "MEMO")
_FREE_TEXT = ("MEMO", "NAME")


@dataclass(frozen=True)
class Tag:
    name: str
    closes: bool
    text: str
    line: int
    start: int
    end: int


@dataclass
class Block:
    """A statement or one of its lines: its leaves, and its text in the file."""

    line: int
    start: int
    leaves: dict[str, Tag] = field(default_factory=dict)
    repeated: list[str] = field(default_factory=list)
    lines: list["Block"] = field(default_factory=list)
    payload: str = ""
    is_closed: bool = False

    def text(self, name: str) -> str:
        return self.leaves[name].text if name in self.leaves else ""


def read_blocks(text: str) -> tuple[Block, list[Block]]:
    """What stands outside any statement, and the statements."""
    gatherer = _Gatherer(text)
    for tag in _tags(text):
        gatherer.take(tag)
    if gatherer.entry:
        gatherer.entry.payload = text[gatherer.entry.start :].strip()
    return gatherer.outside, gatherer.statements


class _Gatherer:
    def __init__(self, text: str) -> None:
        self.outside = Block(1, 0)
        self.statements: list[Block] = []
        self.entry: Block | None = None
        self._statement: Block | None = None
        self._text = text
        self._group = ""

    def take(self, tag: Tag) -> None:
        if tag.name in _ENDS_A_LINE:
            self._end_entry(tag)
        elif self.entry and tag.name in _IN_NO_GROUP:
            self._group = ""
        if tag.name == "OFX":
            self.outside.is_closed, self._statement = tag.closes, None
        elif tag.name in _GROUPS:
            self._group = "" if tag.closes or tag.text else f"{tag.name}/"
        elif tag.closes:
            self._close(tag)
        elif tag.name in _STATEMENTS:
            self._start_statement(tag)
        elif tag.name in _ACCOUNTS and self._statement and "ACCTID" in self._statement.leaves:
            currency = {k: v for k, v in self._statement.leaves.items() if k == "CURDEF"}
            self._start_statement(tag).leaves |= currency
        elif tag.name in _ACCOUNTS and not self._statement:
            self._start_statement(tag)
        elif tag.name == "STMTTRN" or (tag.name in ("TRNAMT", "DTPOSTED") and self._is_between):
            self.entry = Block(tag.line, tag.start)
            (self._statement or self._start_statement(tag)).lines.append(self.entry)
        if tag.text and not tag.closes:
            block, name = self.entry or self._statement or self.outside, self._group + tag.name
            if block.leaves.setdefault(name, tag) is not tag:
                block.repeated.append(name)

    @property
    def _is_between(self) -> bool:
        """Between two lines, where an amount means that a line has lost its opening tag."""
        return bool(self._statement and not self.entry and not self._group)

    def _close(self, tag: Tag) -> None:
        if self._statement and tag.name in ("BANKTRANLIST", *_STATEMENTS):
            self._statement.is_closed = True
        if tag.name in _STATEMENTS:
            self._statement = None

    def _start_statement(self, tag: Tag) -> Block:
        self._statement = Block(tag.line, tag.start)
        self.statements.append(self._statement)
        return self._statement

    def _end_entry(self, tag: Tag) -> None:
        if self.entry:
            end = tag.end if tag.closes and tag.name == "STMTTRN" else tag.start
            self.entry.payload = self._text[self.entry.start : end].strip()
            self.entry.is_closed = tag.closes or tag.name != "OFX"
        self.entry, self._group = None, ""


def _tags(text: str) -> Iterator[Tag]:
    """Each tag, with the text that follows it up to the next."""
    last: re.Match[str] | None = None
    pieces: list[str] = []
    line, at = 1, 0
    for token in _TOKEN.finditer(text):
        pieces.append(_ENTITY.sub(lambda found: html.unescape(found[0]), text[at : token.start()]))
        at = token.end()
        if token["name"] is None:
            pieces.append(token["data"] or "")
        elif last and _is_prose(last, token, pieces):
            pieces.append(token[0])
        else:
            if last:
                yield _tag(last, pieces, line)
            line += text.count("\n", last.start() if last else 0, token.start())
            last, pieces = token, []
    if last:
        yield _tag(last, [*pieces, text[at:]], line)


def _is_prose(last: re.Match[str], token: re.Match[str], pieces: list[str]) -> bool:
    """Whether it is a word in angle brackets within a memo, such as `PIX <Maria> B04`."""
    in_free_text = last["name"].upper() in _FREE_TEXT and not last["closes"]
    is_unlike_a_tag = last["name"].isupper() and not token["name"].isupper()
    return in_free_text and is_unlike_a_tag and not token["closes"] and "\n" not in pieces[-1]


def _tag(token: re.Match[str], pieces: list[str], line: int) -> Tag:
    name = token["name"].rpartition(":")[2].upper()
    return Tag(name, bool(token["closes"]), "".join(pieces).strip(), line, *token.span())
