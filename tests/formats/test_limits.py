"""Each way in refuses what is over a limit, says which, and takes little memory to do so."""

import gzip
import json
import os
import struct
import subprocess
import sys
import zipfile
import zlib
from dataclasses import replace
from types import SimpleNamespace

import pytest

from lastro import api
from lastro.collect.client import Access, Client, CollectError
from lastro.formats import limits
from lastro.formats.limits import GB, MB, LimitError
from lastro.formats.prose import read_prose
from lastro.formats.text import line_blocks
from tests.books import STATEMENT_HEADER, event, line
from tests.collect.apis import SECRET, Answer, Generic
from tests.formats.bank.files import cnab400, ofx
from tests.formats.reading import read, refusal
from tests.formats.test_ledger_setup import FILES
from tests.fuzzing.samples import workbook, zipped
from tests.suggestions.documents import pdf_of

MOST_MEMORY = 400 * MB
EVENT = json.dumps(event()) + "\n"
STATEMENT = f"{STATEMENT_HEADER}\n{line('A', '1.00')}\n"
DEEP = "[" * 50_000 + "]" * 50_000

RUN_COMMANDS = """
import contextlib, io, json, re, resource, sys
from lastro.cli.main import main

outcomes = []
for arguments in json.load(sys.stdin):
    sys.argv, said = ["lastro", *arguments], io.StringIO()
    with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        try:
            main()
        except SystemExit as stop:
            status = stop.code
    own = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    peak = max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) << 10
    outcomes.append([status, " ".join(said.getvalue().split()), peak])
print(json.dumps(outcomes))
"""


def declaring(size, archive):
    """The zip, with its index saying that each member has that size."""
    first, *entries = archive.split(b"PK\x01\x02")
    patched = (entry[:20] + struct.pack("<I", size) + entry[24:] for entry in entries)
    return b"PK\x01\x02".join([first, *patched])


def pdf_bomb():
    packed = zlib.compress(bytes(8 * MB))
    stream = b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (len(packed), packed)
    bodies = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Count 1/Kids[3 0 R]>>"]
    bodies += [b"<</Type/Page/Parent 2 0 R/Contents 4 0 R>>", stream]
    objects = b"".join(b"%d 0 obj\n%b\nendobj\n" % each for each in enumerate(bodies, 1))
    return b"%PDF-1.7\n" + objects + b"trailer<</Root 1 0 R>>\nstartxref\n0\n%%EOF"


def nested_zips(depth):
    return zipped({"z.zip": nested_zips(depth - 1)} if depth > 1 else {"e.jsonl": EVENT})


def far_cell(place):
    return workbook(f'<row><c r="A1"><v>1</v></c></row><row><c r="{place}"><v>1</v></c></row>')


# Each file's command, its content, a size to stretch it to with a hole, its line and its limit.
CASES = {
    "huge.jsonl": ("ingest", lambda: EVENT, 9 * GB, None, limits.FILE_BYTES),
    "huge.csv": ("inspect", lambda: STATEMENT, 9 * GB, None, limits.FILE_BYTES),
    "line.jsonl": ("inspect", lambda: EVENT * 2, GB, 3, limits.LINE_BYTES),
    "line.csv": ("inspect", lambda: STATEMENT * 99, GB, 199, limits.LINE_BYTES),
    "kept.jsonl": ("ingest", lambda: EVENT, 2 * MB, 2, limits.LINE_BYTES),
    "header.csv": ("inspect", lambda: "x" * 5000, GB, 1, limits.LINE_BYTES),
    "row.csv": ("inspect", lambda: STATEMENT + f'"{"x" * 999}\n",' * 1100, 0, 3, limits.LINE_BYTES),
    "wide.csv": ("inspect", lambda: STATEMENT + "," * 99_999, 0, 3, limits.COLUMNS),
    "whole.json": ("inspect", lambda: f"[{EVENT}", GB, None, limits.WHOLE_BYTES),
    "whole.ofx": ("inspect", ofx, GB, None, limits.WHOLE_BYTES),
    "whole.xml": ("inspect", lambda: "<a>" * 99, GB, None, limits.WHOLE_BYTES),
    "lines.xml": ("inspect", lambda: "<a>" + "\n" * 30_000_001, 0, None, limits.WHOLE_LINES),
    "values.json": ("inspect", lambda: '[{"data":' + "," * 30_000_000, 0, None, limits.JSON_VALUES),
    "tags.ofx": ("inspect", lambda: ofx() + "<A>" * 10**7, 0, None, limits.TAGS),
    "tags.xml": ("inspect", lambda: "<a>" * (10**7 + 1), 0, None, limits.TAGS),
    "rows.ret": ("inspect", lambda: cnab400() + "1\n" * 2_000_000, 0, None, limits.ROWS),
    "deep.json": ("ingest", lambda: f'[{EVENT},{{"a":{DEEP}}}]', 0, 2, limits.NESTING),
    "deep_page.json": ("inspect", lambda: f'{{"data":\n{DEEP}}}', 0, 2, limits.NESTING),
    "deep.xml": ("inspect", lambda: "<a>\n" * 50_000, 0, 101, limits.NESTING),
    "deep.zip": ("ingest", lambda: nested_zips(4), 0, None, limits.ZIP_DEPTH),
    "bomb.zip": ("ingest", lambda: zipped({"a": bytes(65 * MB)}), 0, None, limits.ZIP_RATIO),
    "large.zip": (
        *("ingest", lambda: declaring(3 * GB, zipped(dict.fromkeys("abc", "x")))),
        *(0, None, limits.ZIP_BYTES),
    ),
    "bomb.xlsx": ("inspect", lambda: declaring(GB, workbook()), 0, None, limits.ZIP_RATIO),
    "cells.xlsx": (
        *("inspect", lambda: workbook('<row r="1048576"><c r="Z1048576"><v>1</v></c></row>')),
        *(0, None, limits.WORKBOOK_CELLS),
    ),
    "far.xlsx": ("ingest", lambda: far_cell("XFD1048576"), 0, None, limits.WORKBOOK_CELLS),
    "huge.toml": ("contracts import", lambda: "#", GB, None, limits.SETUP_BYTES),
    "rates.csv": ("contracts import", lambda: "partner,month,rate\n", GB, None, limits.SETUP_BYTES),
    "deep.toml": ("contracts import", lambda: f"#\na = {DEEP}", 0, 2, limits.NESTING),
    "key.toml": ("ledger setup", lambda: "#\n" + "a." * 50_000 + "a = 1", 0, 2, limits.NESTING),
    "accounts.csv": ("ledger setup", lambda: "code;name\n", GB, None, limits.SETUP_BYTES),
    "003AA_20260501.IPL": ("ledger import", lambda: "2", GB, None, limits.WHOLE_BYTES),
    "003AA_20260504.IPL": ("ledger import --dry-run", lambda: "2", GB, None, limits.WHOLE_BYTES),
    "huge.pdf": ("assistant clauses read", lambda: "%PDF-", GB, None, limits.CONTRACT_BYTES),
    "bomb.pdf": ("assistant clauses read", pdf_bomb, 0, None, limits.PDF_PAGE_BYTES),
    "inbox/003AA_20260505.IPL": ("ledger watch", lambda: "2", GB, None, limits.WHOLE_BYTES),
    "workspace/inbox/deep.xml": ("watch", lambda: "<a>" * 101, 0, 1, limits.NESTING),
    "other/lastro.toml": ("verify", lambda: "#", GB, None, limits.SETUP_BYTES),
}


def arguments(folder, name, command):
    workspace, rest = folder / "workspace", [folder / name]
    if name == "accounts.csv":
        rest = [folder / "setup.toml"]
    elif command == "verify":
        workspace, rest = folder / "other", []
    elif command.endswith("watch"):
        rest = ["--once", "--settle", "0", *([folder / "inbox"] if command != "watch" else [])]
    return ["-w", str(workspace), *command.split(), *map(str, rest)]


@pytest.fixture(scope="module")
def refused(tmp_path_factory):
    """Every case, through the real commands, in one process whose peak of memory is measured."""
    folder = tmp_path_factory.mktemp("limits")
    with api.Workspace.create(folder / "workspace"):
        pass
    (folder / "setup.toml").write_text(FILES["setup.toml"])
    for name, (_, content, size, *_) in CASES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data if isinstance(data := content(), bytes) else data.encode())
        os.truncate(folder / name, size or (folder / name).stat().st_size)
    commands = json.dumps([arguments(folder, name, case[0]) for name, case in CASES.items()])
    child = subprocess.run(
        [sys.executable, "-c", RUN_COMMANDS],
        input=commands,
        capture_output=True,
        text=True,
        env=os.environ | {"COLUMNS": "1000"},
    )
    assert child.returncode == 0, child.stderr
    return SimpleNamespace(
        folder=folder, said=dict(zip(CASES, json.loads(child.stdout), strict=True))
    )


@pytest.mark.parametrize("name", CASES)
def test_a_file_over_a_limit_is_refused_by_name_in_little_memory(refused, name):
    (status, said, peak), (*_, number, limit) = refused.said[name], CASES[name]
    assert limit.cause in said
    assert name.rpartition("/")[2] in said
    assert number is None or f"line {number}:" in said
    assert status == 1
    assert peak < MOST_MEMORY


def test_a_refused_file_is_kept_or_left_where_it_was(refused):
    landed = {f.name.partition("_")[2]: f for f in refused.folder.glob("workspace/landing/*/*/*")}
    for name in ("kept.jsonl", "deep.json", "bomb.zip", "large.zip", "far.xlsx"):
        assert landed[name].read_bytes() == (refused.folder / name).read_bytes()
    assert "huge.jsonl" not in landed
    assert (refused.folder / "huge.jsonl").stat().st_size == 9 * GB
    assert (refused.folder / "inbox/failed/003AA_20260505.IPL").stat().st_size == GB


def lower(monkeypatch, name, most):
    monkeypatch.setattr(limits, name, replace(getattr(limits, name), most=most))
    return getattr(limits, name).cause


def test_zips_within_a_zip_share_its_allowance_and_each_is_taken_whole_or_not(books, monkeypatch):
    cause = lower(monkeypatch, "ZIP_MEMBERS", 5)
    inner = {f"{n}.zip": zipped({"a": str(n), "b": str(n)}) for n in (1, 2)}
    loads = api.ingest(books.workspace, [books.write(zipped(inner), "all.zip")])
    names = [load.received_as.partition("all.zip/")[2] for load in loads]
    assert (names, loads[-1].error) == (["1.zip/a", "1.zip/b", "2.zip"], cause)


def test_a_zip_is_not_believed_beyond_the_size_that_it_declares(books, monkeypatch):
    load = books.ingest(declaring(10, zipped({"a": bytes(MB)})), "small.zip")
    assert load.error == "cannot be unpacked: Bad CRC-32 for file 'a'"
    load = books.ingest(zipped({"a": EVENT}, zipfile.ZIP_BZIP2), "bzip2.zip")
    assert "is not packed with deflate" in load.error
    cause = lower(monkeypatch, "ZIP_INDEX_BYTES", 1000)
    assert books.ingest(zipped(dict.fromkeys(map(str, range(30)), "")), "index.zip").error == cause


def test_a_library_is_stopped_at_its_cap_of_memory_or_time(monkeypatch):
    text = f"<sst><si><t>{'x' * MB}</t></si></sst>"
    copies = workbook('<row><c t="s"><v>0</v></c></row>' * 500, sharedStrings=text)
    assert lower(monkeypatch, "WORKBOOK_MEMORY", 128 * MB) in refusal(copies)
    cause = lower(monkeypatch, "PDF_SECONDS", 0)
    with pytest.raises(LimitError, match=cause):
        read_prose(pdf_of("text"), "contract.pdf")


def test_rows_and_lines_are_counted(books, monkeypatch):
    assert f"line 3: {lower(monkeypatch, 'ROWS', 1)}" in refusal(STATEMENT + line("A", "2.00"))
    cause = lower(monkeypatch, "FILE_LINES", 2)
    assert [books.send(*[event()] * count).error for count in (2, 3)] == [None, cause]


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("size", [1, 3, 7, 10])
def test_blocks_hold_whole_lines_up_to_the_limit(tmp_path, monkeypatch, ending, size):
    lower(monkeypatch, "LINE_BYTES", 10)
    path, lines = tmp_path / "file", [b"a", b"", b"12345678", b"bc", b"12345678", b""]
    path.write_bytes(ending.join(lines))
    assert b"".join(line_blocks(path, size)) == b"\n".join(lines)
    path.write_bytes(ending.join([*lines, b"x" * 11, b"y"]))
    with pytest.raises(LimitError, match="line 7"):
        list(line_blocks(path, size))


def test_nesting_up_to_the_limit_is_read_and_brackets_in_text_are_no_nesting(books):
    extra = '"' + "[" * 200 + '": ' + "[" * 99 + "]" * 99
    assert len(read(f"[{EVENT[:-2]}, {extra}}}]").records) == 1
    assert limits.NESTING.cause in refusal(f"[{EVENT[:-2]}, {extra.replace('[]', '[[]]')}}}]")
    opened = "[" * 200
    text = f'# {opened}\n[[partners]]\nid = \'{opened}\'\nname = """"\n{opened}"""\n'
    assert len(books.draft(text).partners) == 1


def test_a_deep_line_of_json_lines_spoils_no_other(books):
    load = books.send(event(), f'{EVENT[:-2]}, "fee": {DEEP}, "more": {DEEP}}}', DEEP[:50_000])
    assert (load.status, load.records) == ("landed", 3)


@pytest.mark.parametrize(
    ("packing", "cause"),
    [("gzip", limits.REPLY_BYTES.cause), ("gzip, gzip", "packed otherwise than once with gzip")],
    ids=["once", "twice"],
)
def test_a_reply_is_given_up_at_the_limit_and_a_small_one_is_unpacked(monkeypatch, packing, cause):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    server, access = Generic(), {"timeout_seconds": 60, "tls": None, "wait": None}
    bomb = gzip.compress(bytes(65 * MB), 1) if packing == "gzip" else gzip.compress(b"")
    server.script = {
        1: Answer(200, gzip.compress(b'{"a": 1}'), {"Content-Encoding": "gzip"}),
        2: Answer(200, bomb, {"Content-Encoding": packing}),
    }
    try:
        with Client(Access(server.url, "bearer"), SECRET, **access) as client:
            assert client.get("moves", {}).body == b'{"a": 1}'
            with pytest.raises(CollectError, match=f"GET {server.url}/moves .*{cause}"):
                client.get("moves", {})
    finally:
        server.close()
