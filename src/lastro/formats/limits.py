"""Every limit on what Lastro reads. Each is well above real files, and bounds memory or disk."""

from dataclasses import dataclass

from lastro.core.errors import InputError

MB, GB = 1 << 20, 1 << 30


class LimitError(InputError):
    """A file that may be sound, and is too much to read."""


@dataclass(frozen=True)
class Limit:
    """`wording` gives `most` in `unit`s."""

    most: int
    wording: str
    unit: int = 1

    @property
    def cause(self) -> str:
        return self.wording.format(f"{self.most // self.unit:,}")

    def refusal(self, name: str, line: int | None = None) -> LimitError:
        return LimitError(name, line, self.cause)

    def check(self, found: int, name: str, line: int | None = None) -> None:
        if found > self.most:
            raise self.refusal(name, line)


# Ten million events are 2.6 GB of JSON Lines.
FILE_BYTES = Limit(8 * GB, "it is over the limit of {} GB for a file: split it", GB)
# A record's id is made of its load and its line.
FILE_LINES = Limit(10**9 - 1, "it is over the limit of {} lines: split it")
LINE_BYTES = Limit(MB, "the line is over the limit of {} MB: end each record with a line break", MB)
COLUMNS = Limit(16_384, "it is over the limit of {} columns")  # As many as a spreadsheet has.
NESTING = Limit(100, "it is nested deeper than the limit of {} levels")

# All but JSON Lines and CSV is held in memory, where each part takes many times its bytes.
WHOLE_BYTES = Limit(512 * MB, "it is over the limit of {} MB for its format: split it", MB)
WHOLE_LINES = Limit(30_000_000, FILE_LINES.wording)
JSON_VALUES = Limit(30_000_000, "it is over the limit of {} JSON values: split it")
TAGS = Limit(10_000_000, "it is over the limit of {} tags: split it")
ROWS = Limit(2_000_000, "it is over the limit of {} rows for its format: split it")

ZIP_DEPTH = Limit(3, "it is over the limit of {} zips within one another: unpack it first")
ZIP_MEMBERS = Limit(100_000, "the zip is over the limit of {} files: split it")
ZIP_INDEX_BYTES = Limit(32 * MB, "the zip's list of files is over the limit of {} MB: split it", MB)
ZIP_BYTES = Limit(8 * GB, "it unpacks to over the limit of {} GB: split it", GB)
# Real files pack to a twentieth or so. A small zip may unpack to ZIP_FREE_BYTES at any ratio.
ZIP_RATIO = Limit(200, "it unpacks to over the limit of {} times its size: send its data unpacked")
ZIP_FREE_BYTES = 64 * MB

_AS_CSV = ": delete any stray cell far from the table, or save it as CSV"
WORKBOOK_CELLS = Limit(20_000_000, "the workbook is over the limit of {} cells" + _AS_CSV)
WORKBOOK_MEMORY = Limit(4 * GB, "the workbook takes over the limit of {} GB to read" + _AS_CSV, GB)
WORKBOOK_SECONDS = Limit(600, "the workbook takes over the limit of {} seconds to read" + _AS_CSV)

REPLY_BYTES = Limit(64 * MB, "it is over the limit of {} MB, unpacked: ask for smaller pages", MB)
SETUP_BYTES = Limit(32 * MB, "it is over the limit of {} MB for settings, contracts or lists", MB)
SETUP_UPLOAD_BYTES = Limit(8 * MB, "that is over the limit of {} MB", MB)
# It is held in memory, and hashed at every download and close.
ATTACHMENT_BYTES = Limit(50 * MB, "that is over the limit of {} MB", MB)

CONTRACT_BYTES = Limit(20 * MB, "it is over the limit of {} MB for a contract", MB)
CONTRACT_PAGES = Limit(200, "it is too long: the limit is {} pages")
CONTRACT_CHARACTERS = Limit(500_000, "it is too long: the limit is {} characters")
PDF_PAGE_BYTES = Limit(4 * MB, "a page unpacks to over the limit of {} MB: send the text", MB)
PDF_MEMORY = Limit(512 * MB, "the PDF takes over the limit of {} MB to read: send its text", MB)
PDF_SECONDS = Limit(60, "the PDF takes over the limit of {} seconds to read: send its text")
