import pytest

from lastro.core.errors import InputError
from lastro.formats.ledger_setup import read_setup

SETUP = """\
[[companies]]
empresa = "0001"
filial = "0001"
name = "Fundo"
accounts = "accounts.csv"
histories = "histories.csv"
opening = { date = 2026-04-30, balances = "opening.csv", quotas = "1000.5" }
"""
FILES = {
    "setup.toml": SETUP,
    "accounts.csv": "code;name\n1.1;Depósitos\n6.1;Cotas\n",
    "histories.csv": "code;name\n0001;Aplicação\n",
    "opening.csv": "account;balance\n1.1;1234.50\n6.1;-1234.50\n",
}


@pytest.fixture
def read(tmp_path):
    def run(name="setup.toml", text=SETUP, encoding="utf-8"):
        for each, content in (FILES | {name: text}).items():
            (tmp_path / each).write_bytes(content.encode(encoding))
        return read_setup(tmp_path / "setup.toml")[0]

    return run


def test_flags_default_to_false_and_the_lot_key_to_day(read):
    company = read()
    assert (set(company.flags.values()), company.lot_key, company.quota) == ({False}, "day", None)
    assert f"{company.opening.quotas:f}" == "1000.50000000"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_chart_saved_by_a_spreadsheet_reads_the_same(read, encoding):
    text = "Plano de contas\r\n\r\nCódigo;Descrição;\r\n1.1;Depósitos ;\r\n;;\r\n6.1;Cotas;\r\n"
    assert read("accounts.csv", text, encoding).accounts.names == read().accounts.names


@pytest.mark.parametrize(
    ("debit", "credit", "cents"),
    [
        ("1.234,50", "-1.234,50", 123450),
        ("R$ 1.234,50", "(1.234,50)", 123450),
        ("1.234,50 D", "1.234,50C", 123450),
        ("1.234", "-1.234,00", 123400),
        ("250000000000.01", "-250000000000.01", 25_000_000_000_001),
    ],
)
def test_opening_balances_read_as_accountants_write_them(read, debit, credit, cents):
    opening = read("opening.csv", f"account;balance\n1.1;{debit}\n6.1;{credit}\n").opening
    assert [row.cents for row in opening.balances] == [cents, -cents]


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("opening.csv", "account;balance\n1.1;5.00\n6.1;-4.99", "sum to 0.01, not zero"),
        ("opening.csv", "account;balance\n1.1;0\n6.1;", "line 3: balance: '' is not an amount"),
        ("opening.csv", "account;balance\n1.1;1.234\n6.1;-1.234", "line 2: .* write two decimals"),
        ("opening.csv", "account;balance\n1.1;5.00\n6.1;-5.00 C", "line 3: .* a sign and a side"),
        ("opening.csv", "account;balance\n", "no balances under the header"),
        ("accounts.csv", "code;name\n1.1;A\n1.1;B", "line 3: 1.1 is already on line 2"),
        ("accounts.csv", "code;name\n1,1;A", "line 2: '1,1' is not a code"),
        ("accounts.csv", 'code;name\n1.1;"A\n1.2;B\n6.1;C"', "line 2: .* runs into the rows below"),
        ("histories.csv", "code;name\n", "no histories under the header"),
        ("setup.toml", SETUP + "lotencerra = true", "line 8: .* did you mean loteencerra"),
        ("setup.toml", SETUP + 'documento = "S"', "line 8: documento must be true or false"),
        ("setup.toml", SETUP + 'open_periods = ["05/2026"]', "line 8: .* month such as 2026-05"),
        ("setup.toml", SETUP + SETUP, "line 8: company 0001/0001 appears twice"),
        ("setup.toml", SETUP.replace('"accounts.csv', '"no.csv'), "line 5: .* there is no file"),
        ("setup.toml", SETUP.replace(".5", ".123456789"), "line 7: .* more than 8 decimals"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(read, name, text, why):
    with pytest.raises(InputError, match=f"{name}.*{why}"):
        read(name, text)
