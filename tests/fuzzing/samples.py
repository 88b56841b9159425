"""Sound files of every format, from the builders that the other tests use."""

import io
import json
import zipfile
from html import escape

from lastro.store.settings import POSTING_EXAMPLE, TEMPLATE
from tests import books
from tests import provider_records as sent
from tests.formats import test_contract_tables as contract_tables
from tests.formats import test_ledger_setup as ledger_setup
from tests.formats import test_source_files as source_files
from tests.formats.bank import files as bank
from tests.formats.bank import test_camt as camt
from tests.formats.bank import test_mt940 as mt940
from tests.formats.fiscal import files as fiscal
from tests.formats.providers import test_mercadopago as mercadopago
from tests.formats.providers import test_pagarme as pagarme

# Between the files of one input.
NEXT_FILE = "\f"
ROW = '<row r="{0}"><c r="A{0}" t="inlineStr"><is><t>{1}</t></is></c>{2}</row>'
SHEET_ROWS = (
    ROW.format(1, "date", '<c r="B1" t="inlineStr"><is><t>amount</t></is></c>')
    + ROW.format(2, "2026-07-01", '<c r="B2"><v>1234.5</v></c><c r="C2" s="1"><v>0.4</v></c>')
    + ROW.format(
        3, "2026-07-02", '<c r="B3" t="e"><v>#N/A</v></c><c r="C3" s="2"><v>46204.5</v></c>'
    )
)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(rows=SHEET_ROWS, prologue="", **parts):
    """An XLSX with these rows in its one sheet, whose XML starts with `prologue`."""
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="r1" Type="{}/{}" Target="{}"/></Relationships>'
    sheets = '<sheets><sheet name="S" sheetId="1" r:id="r1"/></sheets>'
    styles = '<cellXfs><xf numFmtId="0"/><xf numFmtId="9"/><xf numFmtId="22"/></cellXfs>'
    rows = rows if isinstance(rows, bytes) else rows.encode()
    sheet = f"{prologue}<worksheet {main}><sheetData>".encode() + rows + b"</sheetData></worksheet>"
    usual = {
        "_rels/.rels": link.format(links, "officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook {main} xmlns:r="{links}">{sheets}</workbook>',
        "xl/_rels/workbook.xml.rels": link.format(links, "worksheet", "worksheets/sheet1.xml"),
        "xl/styles.xml": f"<styleSheet {main}>{styles}</styleSheet>",
        "xl/worksheets/sheet1.xml": sheet,
    }
    return zipped(usual | {f"xl/{name}.xml": content for name, content in parts.items()})


def page(*records, **more):
    return sent.as_json({"data": list(records)} | more)


def mapped_page(*records):
    fields = {"payment_id": "sale.code", "type": "what", "event_date": "at"}
    mapping = {"provider": "shop", "records": "items", "id": "id", "amounts": "decimal"}
    mapping |= {"debits": "positive", "fields": fields | {"amount": "total", "fee": "cost"}}
    mapping |= {"types": {"paid": "settlement"}, "constants": {"currency": "BRL"}}
    return sent.as_json({"lastro_mapping": mapping, "reply": {"items": list(records)}})


def mapped_record(id="1", total="100.00"):
    return {"id": id, "sale": {"code": id}, "what": "paid", "at": "2026-07-01", "total": total}


def order(id="O1", amount="100.00"):
    return {"order_id": id, "order_date": "2026-07-01", "amount": amount, "status": "paid"}


def json_lines(*records):
    return "".join(sent.as_json(record) + "\n" for record in records)


def csv_of(*records, separator=","):
    rows = [records[0], *(record.values() for record in records)]
    return "".join(separator.join(row) + "\n" for row in rows)


_BALANCES = [bank.ofx_line("5.00", memo="SALDO ANTERIOR"), bank.ofx_line("15.00", memo="SALDO")]
_LEDGER_BALANCE = "<LEDGERBAL><BALAMT>15.00<DTASOF>20260731</LEDGERBAL>"
_SUMMARY = (
    "<TxsSummry><TtlNtries><NbOfNtries>1</NbOfNtries></TtlNtries><TtlCdtNtries><Sum>8.85</Sum>"
    "</TtlCdtNtries></TxsSummry><FrToDt><FrDtTm>2026-07-01T00:00:00</FrDtTm>"
    "<ToDtTm>2026-07-03T00:00:00</ToDtTm></FrToDt>"
)
_PAYMENTS = {
    "cobr": {"dup": {"nDup": 1, "dVenc": "2026-08-01", "vDup": "100.00"}},
    "pag": {"detPag": {"tPag": "03", "vPag": "100.00"}, "vTroco": "0.00"},
    "gPgtoVinc": {"gPgto": {"nPag": 1, "idTransacao": "T1"}},
}
_WITH_BALANCES = """\
Banco: Itaú; Agência: 0001; Conta: 10-0; Período: 01/07/2026 a 31/07/2026
Data;Histórico;Documento;Crédito;Débito;Saldo
30/06/2026;SALDO ANTERIOR;;;;10,00
01/07/2026;PIX;B1;1.234,50;;1.244,50
;REM: ALFA;;;;
2 de julho de 2026;Tarifa;;;0,99;1.243,51
Total;;;1.234,50;0,99;
Lançamentos futuros
03/08/2026;Tarifa;;;1,00;
"""
_PAGING = {"paginaAtual": 0, "quantidadeDePaginas": 1, "quantidadeTotalDeItens": 1}
_SETTLEMENT = {"id": "sett_1", "amount": 900, "status": "success", "liquidation_type": "external"}
_OPERATION = {"id": 1, "amount": 900, "fee": 1, "type": "fee", "movement_object": {}}

SOURCES = {
    "ofx": [
        bank.ofx(bank.ofx_line(REFNUM="B1"), bank.ofx_line("-1,50", NAME="A &amp; B", FITID="1")),
        bank.ofx(_BALANCES[0], bank.ofx_line(), _BALANCES[1], after=_LEDGER_BALANCE),
    ],
    "cnab240": [
        bank.cnab240(bank.statement_batch(bank.segment_e(1234_56), bank.segment_e(-99))),
        bank.cnab240(bank.return_batch(bank.title240(fee=150), bank.title240("02", paid=0))),
    ],
    "cnab400": [
        bank.cnab400(bank.title400(fee=150), bank.title400("09", paid=0), bank=code)
        for code in ("237", "341", "748")
    ],
    "camt": [camt.camt(_SUMMARY, camt.entry(details=camt.payment("B1")))],
    "mt940": [
        mt940.message(mt940.CREDIT),
        mt940.message(closing=":62M:C260701BRL100,")
        + mt940.message(mt940.CREDIT, opening=":60M:C260701BRL100,"),
    ],
    "nfe": [fiscal.authorised(**_PAYMENTS), fiscal.nfe_event(answer=135)],
    "nfse": [
        fiscal.nfse(),
        fiscal.nfse_event(),
        fiscal.abrasf(beside=fiscal.abrasf_cancellation()),
        fiscal.xml(reply=escape(fiscal.abrasf_cancellation())),
    ],
    "json_events": [source_files.JSON_LINES, json.dumps(source_files.EVENTS[:2], indent=1)],
    "json_orders": [
        json_lines(order(), order("O2", sent.number("1.5e1"))),
        sent.as_json({"pedidos": [order() | {"cliente": {"nome": "Ana"}}]}),
    ],
    "csv_statements": [source_files.CLEAN, source_files.BRAZILIAN, _WITH_BALANCES],
    "csv_records": [
        csv_of(books.event(), books.event("refund", "10.00")),
        csv_of(order() | {"updated_at": "2026-07-01 2:30 PM"}) + "Total,,100.00,,\n",
        "pedido;pagamento;valor\nO1;P1;R$ 1.000,00\n",
        "account,date,line_amount,batch,amount\n341/1/100,2026-07-01,9.00,B1,4.00\n",
        "Dia;Texto;Vlr\n01/07/2026;PIX;10,00\n",
    ],
    "mercadopago": [mercadopago.report(mercadopago.OPENING, mercadopago.SALE)],
    "pagarme": [
        page(sent.payable(), pagarme.refund("pb_2", "re_a", "2025-07-02T14:00:00Z")),
        page(pagarme.transfer("failed"), _SETTLEMENT | {"payment_date": "2025-07-02"}),
        page(_OPERATION | {"created_at": "2025-07-02"}, paging={"forward_cursor": "c"}),
    ],
    "asaas": [
        page(sent.asaas_payment(split=[sent.asaas_split()], refunds=[sent.asaas_refund()])),
        page(sent.asaas_row(balance="100"), sent.asaas_row("PAYMENT_FEE", "-2", "98", id="ftn_2")),
    ],
    "stripe": [page(sent.stripe_transaction(fee_details=[{"type": "tax", "amount": 10}]))],
    "pix": [
        sent.as_json(
            {
                "parametros": {"paginacao": _PAGING},
                "pix": [sent.pix(devolucoes=[sent.pix_refund()])],
            }
        )
    ],
    "mapped_json": [mapped_page(mapped_record() | {"cost": "2.00"})],
}
ZIPS = [
    zipped({"a/bank.csv": source_files.CLEAN, "b.zip": zipped({"e": "{}"})}, method)
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
]

CONTRACTS = [
    contract_tables.TOML,
    books.contract(
        fees=[{"method": "pix", "installments": "2-6", "fee_fixed": "0.50"}],
        applies_to=[{"provider": "psp", "partners": ["A"]}],
        shares={"A": {"amount": "1.00"}, "B": "1/1"},
        residual="remainder_to:B",
    )
    + books.payer("PSP SA", days_late=2)
    + '[[tax_rates]]\npartner = "A"\nmonth = "2026-07"\nrate = "6%"\n'
    + '[[openings]]\nprovider = "psp"\npartner = "A"\nbalance = "-1.00"\n',
]
CONTRACT_TABLES = [
    contract_tables.CSV,
    contract_tables.SHORT + contract_tables.FIRST,
    "parceiro;competencia;aliquota\nA;07/2026;6,5%\nB;01/08/2026;6%\n",
]
_QUOTA_AND_LAYOUT = """\
open_periods = ["2026-05"]
quota = { assets = ["1"], capital = ["6"], decimals = 4, initial_value = "1.5" }
layout = { date = "1-6", lot = false, text = 90, date_format = "DDMMYY" }
"""
LEDGER_FILES = ledger_setup.FILES | {"setup.toml": ledger_setup.SETUP + _QUOTA_AND_LAYOUT}
SETTINGS = [
    TEMPLATE,
    POSTING_EXAMPLE,
    """\
timezone = "America/Manaus"
starts_on = 2026-01-01
tolerance = "0.05"
data_root = "s3://bucket/lastro"
retention = { daily = "90d" }
[assistant]
provider = "openai-compatible"
model = "m"
base_url = "http://127.0.0.1:8080/v1"
max_seconds = 60
[sources.itau]
files = "extrato-*.csv"
kind = "statement"
account = "341/0001/10001-1"
columns = { date = "Dia", description = ["Texto", 4], amount = 3 }
constants = { currency = "BRL" }
""",
    """\
[collectors.shop]
api = "json"
base_url = "http://127.0.0.1:8080/v1"
secret = "file:key"
certificate = "~/client.pem"
since = 2026-01-01
path = "/moves"
amounts = "cents"
paging = { style = "page", parameter = "page", first = 1 }
query = { size = 10 }
fields = { payment_id = "id", type = "what", event_date = "at", amount = "total" }
types = { paid = "settlement" }
[collectors.psp]
api = "pagarme"
secret = "env:KEY"
since = 2026-01-01
page_size = 10
""",
]
