"""No entity, DTD, inclusion or member's name reaches another file or a server."""

import stat
import zipfile
from html import escape
from types import SimpleNamespace

import pytest

from lastro import api
from lastro.core.errors import InputError
from lastro.formats.prose import read_prose
from tests.books import STATEMENT_HEADER, line
from tests.collect.apis import Generic
from tests.formats.bank import test_camt as camt
from tests.formats.bank.files import ofx, ofx_line
from tests.formats.fiscal import files as fiscal
from tests.formats.reading import read
from tests.fuzzing.samples import ROW, workbook, zipped

CANARY = "4242.42"
LAUGHS = '<!ENTITY e0 "1">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    file, server = tmp_path_factory.mktemp("outside") / "canary", Generic()
    file.write_text(CANARY)
    yield SimpleNamespace(file=file, server=server)
    server.close()


def sheet(prologue, amount):
    header = ROW.format(1, "date", '<c r="B1" t="inlineStr"><is><t>amount</t></is></c>')
    cell = f'<c r="B2" t="inlineStr"><is><t>{amount}</t></is></c>'
    return workbook(header + ROW.format(2, "2026-07-01", cell), prologue)


def shared_strings(prologue, amount):
    header = ROW.format(1, "date", '<c r="B1" t="inlineStr"><is><t>amount</t></is></c>')
    rows = header + ROW.format(2, "2026-07-01", '<c r="B2" t="s"><v>0</v></c>')
    return workbook(rows, sharedStrings=f"{prologue}<sst><si><t>{amount}</t></si></sst>")


def ods(prologue, amount):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"
        for row in (("date", "amount"), ("2026-07-01", amount))
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f'{prologue}<d><table:table table:name="S">{rows}</table:table></d>',
        }
    )


READERS = {
    "nfe": lambda prologue, amount: prologue + fiscal.nfe(total=amount),
    "soap": lambda prologue, amount: fiscal.xml(r=escape(prologue + fiscal.nfe(total=amount))),
    "nfse": lambda prologue, amount: prologue + fiscal.nfse().replace("1000.00", amount),
    "abrasf": lambda prologue, amount: prologue + fiscal.abrasf().replace(">1500<", f">{amount}<"),
    "camt": lambda prologue, amount: prologue + camt.camt(camt.entry(amount)),
    "ofx": lambda prologue, amount: ofx(ofx_line(amount)).replace("<OFX>", f"{prologue}<OFX>"),
    "xlsx": sheet,
    "xlsx_strings": shared_strings,
    "ods": ods,
}


def amounts_in(content):
    records = read(content, account="341/1/100").records
    assert CANARY not in repr(records)
    return [
        each.fields.get("amount") or each.fields.get("total", "")
        for each in records
        if not each.problem
    ]


@pytest.mark.parametrize("reader", READERS)
def test_xml_opens_no_file_and_asks_no_server(outside, reader):
    build, file, url = READERS[reader], outside.file.as_uri(), outside.server.url
    assert amounts_in(build("", "12.50")) == ["12.50"]
    include = '<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" parse="text" href="{}"/>'
    for prologue, amount in (
        (f'<!DOCTYPE d [<!ENTITY f SYSTEM "{file}"><!ENTITY u SYSTEM "{url}">]>', "&f;&u;"),
        (f'<!DOCTYPE d SYSTEM "{url}/dtd" [<!ENTITY % p SYSTEM "{url}/p">%p;]>', "&x;"),
        (f"<!DOCTYPE d [{LAUGHS}]>", "&e9;"),
        ("", include.format(file) + include.format(url)),
    ):
        try:
            found = amounts_in(build(prologue, amount))
        except InputError as error:
            found = [error.cause]
        assert CANARY not in repr(found)
        assert not any(each.replace(".", "").isdigit() for each in found)
    assert outside.server.requests == []


def test_a_word_document_is_never_opened(outside):
    text = f'<!DOCTYPE d SYSTEM "{outside.server.url}"><d>Contrato</d>'
    with pytest.raises(InputError, match="neither a PDF nor plain text"):
        read_prose(zipped({"word/document.xml": text}), "contract.docx")
    assert outside.server.requests == []


def test_a_members_name_is_only_a_name_and_a_link_is_not_followed(books, tmp_path):
    (canary := tmp_path / "canary.csv").write_text(original := f"{STATEMENT_HEADER}\n{CANARY}\n")
    link = zipfile.ZipInfo("link")
    link.external_attr, link.create_system = (stat.S_IFLNK | 0o777) << 16, 3
    names = [str(canary), "link/canary.csv", "C:\\canary.csv", "..\\..\\canary.csv", "a/..", ".."]
    names += [f"{'../' * depth}canary.csv" for depth in (3, 4)]
    members = {name: f"{STATEMENT_HEADER}\n{line('A', n)}\n" for n, name in enumerate(names, 1)}
    sent = books.write(zipped(members | {link: str(canary)}), "all.zip")
    loads = api.ingest(books.workspace, [sent])

    assert sorted(load.status for load in loads) == ["failed"] + ["landed"] * len(names)
    kept = [(books.workspace.root / load.source_file).resolve() for load in loads]
    assert {file.parents[2] for file in kept} == {books.workspace.root / "landing"}
    assert sorted(file.read_text() for file in kept) == sorted([*members.values(), str(canary)])
    assert canary.read_text() == original
    assert set(tmp_path.rglob("*canary.csv")) - set(kept) == {canary}
    assert not any(path.is_symlink() for path in tmp_path.rglob("*"))
