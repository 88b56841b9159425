import json

import pytest

from tests.formats.fiscal.files import ISSUER, authorised, key, nfe, nfe_event, protocol, xml
from tests.formats.reading import read

LINK = (
    '<gPgto nPag="1" idTransacao="E2E1"><tpMeioPgto>17</tpMeioPgto>'
    "<CNPJReceb>11222333000181</CNPJReceb><CNPJBasePSP>60701190</CNPJBasePSP></gPgto>"
)


def test_an_invoice_keeps_its_letters_its_local_day_and_its_totals():
    totals = {"IBSCBSTot": {"gIBS": {"vIBS": "0.10"}, "gCBS": {"vCBS": "0.90"}}, "vNFTot": "101.00"}
    totals["retTrib"] = {"vRetPIS": "0.65", "vBCIRRF": "100.00", "vIRRF": "1.50"}
    found = read(authorised(totals=totals, dest={"CPF": "12345678909"}))
    assert (found.reading.kind, found.reading.format, found.warnings) == ("invoices", "nfe", [])
    assert found.column("key", "issuer", "date", "customer", "state") == [
        (key(), ISSUER, "2026-07-01", "12345678909", "authorised")
    ]
    assert found.column("total", "ibs", "cbs", "total_with_taxes", "withheld", "net") == [
        ("100.00", "0.10", "0.90", "101.00", "2.15", None)
    ]


def test_instalments_payments_links_and_orders():
    card = {"tPag": "03", "vPag": "4.5", "card": {"cAut": "A1"}}
    [record] = read(
        nfe(
            det=[{"prod": {"xPed": order}} for order in ("O 1", "O\u00a01", "O2")],
            cobr={"dup": {"nDup": "001", "dVenc": "2026-08-01", "vDup": "100.00"}},
            pag={"detPag": [card, {"tPag": "90"}]},
            gPgtoVinc=LINK,
        )
    ).records
    names = ("order_ids", "installments", "payments", "payment_links")
    orders, installments, payments, [link] = (json.loads(record.fields[name]) for name in names)
    assert orders == ["O 1", "O2"]
    assert installments == [{"number": "001", "amount": "100.00", "due_date": "2026-08-01"}]
    assert payments == [{"method": "03", "authorisation": "A1", "amount": "4.50"}]
    assert list(link.values()) == ["1", "E2E1", "17", "11222333000181", "60701190"]


def test_each_invoice_of_a_batch_has_its_own_protocol():
    text = xml(lote=nfe(1) + nfe(2) + nfe(3, model=65) + protocol(2, 302) + protocol(9, 101))
    assert read(text).column("type", "model", "state") == [
        ("invoice", "nfe", "unconfirmed"),
        ("invoice", "nfe", "denied"),
        ("invoice", "nfce", "unconfirmed"),
        ("protocol", None, "cancelled"),
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (nfe(total="1.500"), "invalid_amount"),
        (nfe(total="1.005"), "invalid_amount"),
        (nfe(total=""), "missing_field"),
        (nfe(cobr={"dup": {"vDup": "x"}}), "invalid_amount"),
        (nfe().replace("2026-07-01", "2026-06-31"), "invalid_date"),
        (nfe().replace(key(), key()[:-1]), "invalid_field"),
        (nfe(emit={"CNPJ": "123"}), "invalid_field"),
        (nfe(environment=3), "invalid_field"),
    ],
    ids=range(8),
)
def test_a_bad_invoice_is_rejected_alone(text, reason):
    bad, good = read(xml(lote=f"\n{text}{nfe(2)}")).problems
    assert (bad[0], bad[1][:8], good) == (reason, "line 2: ", None)


def test_a_test_document_and_wrong_check_digits_are_read_with_a_warning():
    wrong_key = key()[:-1] + str((int(key()[-1]) + 1) % 10)
    found = read(nfe(environment=2, emit={"CNPJ": "1" * 14}).replace(f"NFe{key()}", wrong_key))
    assert found.column("environment", "key") == [("test", wrong_key)]
    assert len(found.warnings) == 3


@pytest.mark.parametrize(
    ("code", "answer", "expected"),
    [
        (110111, 135, ("cancellation", "registered")),
        (110112, 155, ("cancellation", "registered")),
        (110111, None, ("cancellation", "requested")),
        (110111, 136, ("cancellation", "requested")),
        (110111, 573, ("cancellation", "requested")),
        (110111, 501, ("cancellation", "refused")),
        (110110, 135, ("event", "registered")),
    ],
)
def test_only_the_answer_to_an_event_says_that_it_took_effect(code, answer, expected):
    found = read(xml(retEnvEvento=xml(cStat=128) + nfe_event(1, code, answer=answer)))
    assert found.column("type", "state", "key", "issuer") == [(*expected, key(), ISSUER)]
    assert bool(found.warnings) == (expected[1] != "registered")
