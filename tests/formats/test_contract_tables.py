"""A spreadsheet of partners and contracts registers what the same TOML would."""

import io
from datetime import date

import pytest
import xlsxwriter

from lastro import api

TOML = """
[[partners]]
id = "A"
name = "Alfa"
accounts = ["341/1/100", "341/1/101"]
recipients = ["re_1"]
[[partners]]
id = "B"
name = "Beta"
[[contracts]]
id = "K1"
valid_from = 2026-01-13
fee_rate = "2.5%"
provision_rate = "6%"
split_base = "net"
accepted_fees = ["anticipation", "transfer"]
shares = [
  { partner = "A", share = "40%" },
  { partner = "B", share = "60%", bears_chargeback = false },
]
"""
HEADER = (
    "Contrato;Início;Parceiro;Nome;Participação;Taxa;Provisão;Contas;Recebedores;Base;"
    "Taxas aceitas;Paga chargeback"
)
CSV = f"""Contratos de 2026
{HEADER}
K1;13/01/2026;A;Alfa;40,00%;2,5%;6%;341/1/100, 341/1/101;re_1;Líquido;transfer, anticipation;Sim
K1;13/01/2026;B;Beta;60%;;6%;;;;;Não
Total;;;;100%
"""
SHORT = "contract,valid_from,partner,name,share,provision_rate,fee_rate\n"
FIRST = "K1,2026-01-01,A,Alfa,40%,6%,2%\n"


def workbook():
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet, day = book.add_worksheet(), book.add_format({"num_format": "dd/mm/yyyy"})
        percent = book.add_format({"num_format": "0.0%"})
        for n, row in enumerate(CSV.splitlines()[1:-1], start=2):
            sheet.write_row(n, 1, row.split(";"))
        for n, rates in ((3, [0.4, 0.025, 0.06]), (4, [0.6, None, 0.06])):
            sheet.write_datetime(n, 2, date(2026, 1, 13), day)
            sheet.write_row(n, 5, rates, percent)
    return data.getvalue()


def imported(books, content, name="contracts.csv"):
    return api.import_contracts(books.workspace, books.write(content, name), api.Actor("author"))


@pytest.mark.parametrize("content", [CSV.encode("cp1252"), workbook()], ids=["csv", "xlsx"])
def test_a_table_registers_what_its_toml_does_and_is_kept(books, content):
    found = imported(books, content, "contratos")
    assert (found.partners, found.contracts) == (["A-v1", "B-v1"], ["K1-v1"])
    assert books.draft(TOML).unchanged == imported(books, content, "contratos").unchanged == 3
    [kept] = (books.workspace.root / "registry").glob("*_contratos")
    assert kept.read_bytes() == content


def test_partners_may_come_alone_and_a_contract_may_be_as_reported_or_have_an_amount(books):
    found = imported(books, "Código;Nome;CNPJ\nA;Alfa;\nB;Beta;11.222.333/0001-00\n")
    assert "contracts.csv, line 3: " in found.warnings[0]
    rows = "K1;2026-01-01;;as_reported;;0\nK2;2026-01-01;A;100;;6\nK2;2026-01-01;B;;R$ 1,50;6\n"
    imported(books, f"Contrato;Início;Parceiro;Percentual (%);Valor fixo;Provisão (%)\n{rows}")
    same = books.draft(
        '[[contracts]]\nid="K1"\nvalid_from=2026-01-01\nprovision_rate="0%"\nshares="as_reported"\n'
        '[[contracts]]\nid="K2"\nvalid_from=2026-01-01\nprovision_rate="6%"\n'
        'shares=[{partner="A",share="100%"},{partner="B",amount="1.50"}]\n'
    )
    assert same.unchanged == 2


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("K1,2026-01-01,B,Beta,59%,6%,", "line 2: contract K1: the shares add up to 99%"),
        ("K1,2026-01-01,B,Beta,60%,106%,", "line 3: provision_rate: '106%' is above"),
        ("K1,2026-01-01,B,Beta,60%,,", "line 3: provision_rate is missing"),
        ("K1,2026-01-01,B,Beta,0.6,6%,", "line 3: share: '0.6' may be a percentage or a fraction"),
        ("K1,2026-01-01,B,Beta,60%,6%,3%", "line 3: fee_rate is '3%' here, and '2%' on line 2"),
        (",,B,Beta,60%,6%,", "line 3: contract is missing"),
        ("K1,2026-02-30,B,Beta,60%,6%,", "line 3: valid_from: '2026-02-30' is not a date"),
        ("K1,2026-01-01,B,,60%,6%,", "line 2: .*B"),
    ],
)
def test_an_error_names_its_row_and_nothing_is_drafted(books, row, words):
    with pytest.raises(api.InputError, match=f"contracts.csv, {words}"):
        imported(books, f"{SHORT}{FIRST}{row}\n")
    assert not list((books.workspace.root / "registry").glob("*"))


def test_a_misspelt_column_is_refused(books):
    with pytest.raises(api.InputError, match="line 1: the column fee_rat is not known"):
        imported(books, SHORT.replace("fee_rate", "fee_rat") + FIRST)
