"""Two partners who share a contract, files and a bank account, and must not see each other.

All that is the other's has `zebra` in it, or is one of a few amounts. D's own text is hostile.
"""

import re

from lastro.demo.ledger import load_sample_fund
from tests.books import STATEMENT_HEADER, contract, days_of, event, line, payer

MARKUP = "<script>alert(1)</script>"
FORMULA = "=HYPERLINK(1)"
ODD_BATCH = "B/2 ?&#'\"<i>"
ODD_FILE = 'extrato "D" <b>ação\r\nX-Injected: 1.csv'
JULY = days_of("2026-07-01", "2026-07-31")

# The other's parts, and the totals that hold them.
_AMOUNTS = """799.96 783.96 700.07 7777.77 7622.21 9822.72 9626.26 616.16 535.35 424.24 313.13
    71.71 4646.46 4592.73 1171.10 1024.10 1904.17 819.28 99.88"""
_SPELLINGS = [
    f"{units[:-3]}[.,]?{units[-3:]}[.,]{cents}" if len(units) > 3 else f"{units}[.,]{cents}"
    for units, cents in (amount.split(".") for amount in _AMOUNTS.split())
]
SECRETS = [r"zebra", r"341/1/777", *(rf"(?<![\d:.,]){each}(?!\d)" for each in _SPELLINGS)]
LEDGER_SECRETS = [r"Fundo Exemplo", r"cotista", r"003AA_20260504", r"1[.,]00097448"]

_PARTNERS = f"""
[[partners]]
id = "D"
name = "{FORMULA} {MARKUP}"
accounts = ["341/1/400", "341/1/555"]
[[partners]]
id = "ZEBRA"
name = "Zebra Ltda"
accounts = ["341/1/777", "341/1/555"]
"""


def found_in(text, secrets=SECRETS):
    return [secret for secret in secrets if re.search(secret, text, re.IGNORECASE)]


def fill(books):
    """Loads 1 and 2 are events, 3 is everyone's statement, 4 is D's own, and 5 a composition."""
    shared = contract(shares={"D": "20%", "ZEBRA": "80%"}, residual="remainder_to:ZEBRA")
    own = contract("KZEBRA", shares={"ZEBRA": "100%"})
    books.approve_unchecked(shared, own, payer("PSP"), partners=_PARTNERS)
    second = {"settlement_batch": ODD_BATCH, "event_date": "2026-07-08"}
    books.send(
        event(amount="999.95", payment_id=FORMULA),
        event(amount="1045.00", payment_id=MARKUP, **second),
        event("fee", "71.71", payment_id=None, description="zebra and D"),
        event("fee", "5.00", payment_id=None, partner="D", kind=MARKUP, description=FORMULA),
        event("fee", "313.13", payment_id=None, partner="ZEBRA", kind="zebra fee"),
        event("capture", "50.00", payment_id="P3", due_date="2026-09-01"),
        event(amount="424.24", payment_id="PZEBRA3", contract_id="KZEBRA9", partner="ZEBRA"),
    )
    others = {"contract_id": "KZEBRA", "settlement_batch": "BZEBRA", "event_date": "2026-07-15"}
    books.send(
        event(amount="7777.77", payment_id="PZEBRA1", **others),
        event("capture", "4646.46", payment_id="PZEBRA2", due_date="2026-09-01", **others),
        event(amount="535.35", payment_id="PZEBRA4", **others),
        event(amount="616.16", payment_id="PZEBRA4", **others),
        source="zebra-feed",
    )
    books.bank(
        line("D", "180.00", description=MARKUP),
        line("341/1/777", "700.07", description="zebra"),
        line("341/1/555", "1024.10", "J1", date="2026-07-08", description="for D and zebra"),
        line("341/1/777", "7600.00", "", date="2026-07-16", description="TED zebra"),
        line("341/1/555", "1171.10", "", date="2026-07-02", description="zebra maybe"),
        covers=JULY,
    )
    own_lines = [STATEMENT_HEADER, line("D", "16.00", "", date="2026-07-02", description=FORMULA)]
    books.ingest("\n".join(own_lines) + "\n", ODD_FILE)
    quoted = '"{}"'.format(ODD_BATCH.replace('"', '""'))
    books.ingest(
        "account,date,line_amount,reference,settlement_batch,partner,amount\n"
        f"341/1/555,2026-07-08,1024.10,J1,{quoted},D,204.82\n"
        f"341/1/555,2026-07-08,1024.10,J1,{quoted},ZEBRA,819.28\n",
        "composition.csv",
    )
    books.run()
    load_sample_fund(books.workspace)
