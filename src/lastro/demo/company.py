"""A sample company to post a demo's months to: its set-up, and its `[posting]`."""

from pathlib import Path

from lastro.store.files import write_file

FOLDER = Path("ledger", "company")

_SETUP = """\
[[companies]]
empresa = "0009"
filial = "0001"
name = "Operadora Exemplo"
open_periods = ["2026-07", "2026-08", "2026-09", "2026-10", "2026-11", "2026-12"]
accounts = "accounts.csv"
histories = "histories.csv"
"""

# Code, name, and the role that `[posting.accounts]` gives it.
_CHART = [
    ("1", "Ativo", None),
    ("1.1", "Circulante", None),
    ("1.1.2", "Bancos", "bank"),
    ("1.1.3", "Recebíveis de provedores", "receivable"),
    ("1.1.4", "Tributos retidos", "tax_withheld"),
    ("1.1.5", "Saldo em provedores", "provider_balance"),
    ("1.1.6", "Pago segundo o provedor", "paid_per_provider"),
    ("1.1.9", "Diferenças em apuração", "suspense"),
    ("2", "Passivo", None),
    ("2.1", "Circulante", None),
    ("2.1.1", "Parceiros a pagar", "payable"),
    ("2.1.2", "Tributos provisionados", "provision_liability"),
    ("2.1.3", "Empréstimos com recebíveis", "diverted"),
    ("3", "Receitas", None),
    ("3.1", "Vendas", "revenue"),
    ("4", "Despesas", None),
    ("4.1", "Tarifas de provedores", "fees"),
    ("4.2", "Tributos sobre vendas", "provision"),
    ("4.3", "Arredondamentos", "rounding"),
]

_POSTING = """
[posting]
company = "0009/0001"
history = "0001"

[posting.accounts]
"""


def write_sample_company(root: Path) -> None:
    """The files alone: `ledger setup` and `lastro.toml` are the reader's to try."""
    files = {
        "setup.toml": _SETUP,
        "accounts.csv": "code;name\n" + "".join(f"{code};{name}\n" for code, name, _ in _CHART),
        "histories.csv": "code;name\n0001;Fechamento do mês\n",
        "posting.toml": _POSTING
        + "".join(f'{role} = "{code}"\n' for code, _, role in _CHART if role),
    }
    for name, text in files.items():
        if not (root / FOLDER / name).exists():
            write_file(root / FOLDER / name, text.encode())
