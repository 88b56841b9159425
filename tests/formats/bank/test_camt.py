import pytest

from tests.formats.reading import read, refusal


def entry(amount="8.85", side="CRDT", status="BOOK", details=""):
    return (
        f'<Ntry><Amt Ccy="BRL">{amount}</Amt><CdtDbtInd>{side}</CdtDbtInd><Sts>{status}</Sts>'
        "<BookgDt><DtTm>2026-07-01T23:30:00-03:00</DtTm></BookgDt><AcctSvcrRef>S1</AcctSvcrRef>"
        f"<NtryDtls>{details}</NtryDtls></Ntry>\n"
    )


def payment(reference):
    return (
        f'<TxDtls><Refs><EndToEndId>{reference}</EndToEndId></Refs><Amt Ccy="USD">1.00</Amt>'
        "<RmtInf><Ustrd>REPASSE</Ustrd></RmtInf></TxDtls>"
    )


def balance(code, amount, day):
    return (
        f'<Bal><Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp><Amt Ccy="BRL">{amount}</Amt>'
        f"<CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>{day}</Dt></Dt></Bal>\n"
    )


def camt(*parts, closing="18.85", iban="BR1560701190000010000000100C1"):
    return (
        '<?xml version="1.0"?>\n<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08">'
        f"<BkToCstmrStmt><Stmt><Acct><Id><IBAN>{iban}</IBAN></Id></Acct>\n"
        f"{balance('OPBD', '10.00', '2026-06-30')}{balance('CLBD', closing, '2026-07-02')}"
        f"{''.join(parts)}</Stmt></BkToCstmrStmt></Document>"
    )


def test_the_money_is_the_entrys_own_and_the_day_is_as_written():
    line = entry(status="<Cd>BOOK</Cd>", details=payment("B04"))
    found = read(camt(line))
    assert found.column("account", "date", "amount", "currency", "description", "reference") == [
        ("341/1/100", "2026-07-01", "8.85", "BRL", "REPASSE", "B04")
    ]
    assert (found.records[0].number, found.records[0].payload) == (5, line.strip())
    assert (found.covered, found.warnings) == (["2026-07-01..2026-07-02"], [])


def test_the_iban_of_another_bank_stays_one_unless_the_user_gives_its_parts():
    text = camt(entry(), iban="BR1511111111000010000000100C1")
    assert read(text).column("account") == ["BR1511111111000010000000100C1"]
    assert read(text, account="77/1/100").column("account") == ["77/1/100"]


@pytest.mark.parametrize("details", [payment("NOTPROVIDED"), payment("A") + payment("B")])
def test_a_bundle_takes_no_one_payments_reference(details):
    assert read(camt(entry(details=details))).column("reference") == ["S1"]


def test_a_pending_entry_is_left_out_and_a_bad_one_is_rejected():
    found = read(camt(entry(), entry("5.00", status="PDNG")))
    assert (found.column("amount"), len(found.covered)) == (["8.85"], 1)
    assert found.warnings == ["line 6: an entry that is not booked (PDNG) is left out"]
    bad = camt(entry(side=""), entry("-1.00"), entry("1.005"), entry("1", "DBIT"))
    assert read(bad).column("amount") == ["-1.00"]
    assert len(read(bad).records) == 4


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (
            camt(entry(), closing="18.86"),
            "line 4: the closing balance is 18.86, but the lines give",
        ),
        (
            camt(entry(), "<TxsSummry><TtlCdtNtries><Sum>9</Sum></TtlCdtNtries></TxsSummry>"),
            "line 6: the total of credits is 9.00, but the lines give 8.85",
        ),
        (
            camt(
                "<TxsSummry><TtlNtries><NbOfNtries>2</NbOfNtries></TtlNtries></TxsSummry>", entry()
            ),
            "counts 2 entries, but there are 1",
        ),
        (
            camt("<StmtPgntn><PgNb>1</PgNb><LastPgInd>false</LastPgInd></StmtPgntn>", entry()),
            "only page 1 of several",
        ),
    ],
    ids=["balance", "sum", "count", "page"],
)
def test_a_statement_that_is_not_whole_covers_no_day(text, warning):
    found = read(text)
    assert (found.column("amount"), found.covered) == (["8.85"], [])
    assert warning in found.warnings[0]


def test_a_period_that_ends_at_midnight_leaves_that_day_out():
    period = "<FrDtTm>2026-06-01T00:00:00</FrDtTm><ToDtTm>2026-07-03T00:00:00</ToDtTm>"
    assert read(camt(f"<FrToDt>{period}</FrToDt>", entry())).covered == ["2026-06-01..2026-07-02"]


def test_a_notice_and_a_cut_file_are_refused():
    assert "export camt.053" in refusal(camt().replace("CstmrStmt", "CstmrDbtCdtNtfctn"))
    cause = "file, line 5: this is not valid XML: the file is cut short"
    assert refusal(camt(entry())[:-60]) == cause
