"""A thousand payments in four instalments, four partners, and R$ 200 missing from one credit."""

import json

SHORT_BATCH, SHORT_PARTNER = "B04", "D"

_PAYMENTS = 1000
_DUE_DATES = {"B01": "2026-07-01", "B02": "2026-08-03", "B03": "2026-09-01", "B04": "2026-10-01"}
_ACCOUNTS = {
    "A": "341/0001/10001-1",
    "B": "237/0002/20002-2",
    "C": "001/0003/30003-3",
    "D": "033/0004/40004-4",
}
_CONTRACT = """\
[[contracts]]
id = "K1"
valid_from = 2026-01-01
fee_rate = "2%"
provision_rate = "6%"
shares = [
  { partner = "A", share = "40%" },
  { partner = "B", share = "20%" },
  { partner = "C", share = "20%" },
  { partner = "D", share = "20%" },
]
"""


def input_files() -> dict[str, str]:
    partners = "".join(
        f'[[partners]]\nid = "{partner}"\nname = "Parceira {partner} Ltda"\n'
        f'accounts = ["{account}"]\n\n'
        for partner, account in _ACCOUNTS.items()
    )
    statements = {f"inputs/statements/{partner}.csv": _statement(partner) for partner in _ACCOUNTS}
    return {"contracts.toml": partners + _CONTRACT, "inputs/events.jsonl": _events()} | statements


def _events() -> str:
    events = [
        {
            "provider": "psp",
            "payment_id": f"P{payment:04}",
            "installment": installment,
            "type": "settlement",
            "version": 1,
            "contract_id": "K1",
            "order_id": f"O{payment:04}",
            "sale_date": "2026-06-01",
            "event_date": due_date,
            "settlement_batch": batch,
            "currency": "BRL",
            "amount": "25.00",
            "fee": "0.50",
        }
        for installment, (batch, due_date) in enumerate(_DUE_DATES.items(), start=1)
        for payment in range(1, _PAYMENTS + 1)
    ]
    sent_twice = events[0]
    return "".join(json.dumps(event) + "\n" for event in [*events, sent_twice])


def _statement(partner: str) -> str:
    lines = ["account,date,amount,currency,description,reference"]
    for batch, due_date in _DUE_DATES.items():
        amount = "9800.00" if partner == "A" else "4900.00"
        if (batch, partner) == (SHORT_BATCH, SHORT_PARTNER):
            amount = "4700.00"
        lines.append(f"{_ACCOUNTS[partner]},{due_date},{amount},BRL,REPASSE PSP {batch},{batch}")
    return "\n".join(lines) + "\n"
