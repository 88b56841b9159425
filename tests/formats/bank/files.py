"""Short ways to write bank files."""

ACCOUNT = "<BANKID>0341<BRANCHID>0001<ACCTID>10-0"


def ofx_line(amount="10.00", day="20260701", memo="PIX", **tags):
    tags = {"TRNTYPE": "OTHER", "DTPOSTED": day, "TRNAMT": amount, "MEMO": memo} | tags
    leaves = "".join(f"<{name}>{text}\n" for name, text in tags.items() if text is not None)
    return f"<STMTTRN>\n{leaves}</STMTTRN>\n"


def ofx_statement(*lines, account=ACCOUNT, period=("20260701", "20260731"), after="", cur="BRL"):
    return (
        f"<STMTRS><CURDEF>{cur}\n<BANKACCTFROM>{account}</BANKACCTFROM>\n"
        f"<BANKTRANLIST><DTSTART>{period[0]}<DTEND>{period[1]}\n"
        f"{''.join(lines)}</BANKTRANLIST>\n{after}</STMTRS>\n"
    )


def ofx_file(*statements, exported="00000000000000"):
    return (
        "OFXHEADER:100\nVERSION:102\nENCODING:USASCII\nCHARSET:1252\n\n"
        f"<OFX><SONRS><DTSERVER>{exported}</SONRS>\n{''.join(statements)}</OFX>\n"
    )


def ofx(*lines, **parts):
    """Its first transaction is on line 10, and each takes six."""
    return ofx_file(ofx_statement(*lines, **parts))


def fixed(width, values):
    """Text goes at its first position. A number fills its span with zeros."""
    line = [" "] * width
    for place, value in values.items():
        if isinstance(place, tuple):
            place, value = place[0], str(value).zfill(place[1] - place[0] + 1)
        line[place - 1 : place - 1 + len(value)] = value
    return "".join(line)


def cnab240(*batches, bank="341", direction="2"):
    """A batch is a list of records, each a dict of positions."""
    records = [{4: "00000", 18: "2", 143: direction + "01072026"}]
    for number, batch in enumerate(batches, start=1):
        for place, record in enumerate(batch):
            sequence = {(9, 13): place} if record[8] == "3" else {}
            records.append({(4, 7): number} | sequence | record)
    records.append({4: "99999", (18, 23): len(batches), (24, 29): len(records) + 1})
    return "".join(fixed(240, {1: bank} | record) + "\r\n" for record in records)


def segment_e(cents, day="01072026", text="TED RECEBIDA", document="B1", more=None):
    values = {8: "3", 14: "E", 143: day, (151, 168): abs(cents), 169: "C" if cents > 0 else "D"}
    return values | {73: "AÇÚCAR SÃO JOÃO", 177: text, 202: document} | (more or {})


def statement_batch(*entries, account=10, header=None, trailer=None):
    holder = {(53, 57): 1, 58: "9", (59, 70): account, 71: "0"}
    credits, debits = (sum(e[151, 168] for e in entries if e[169] == mark) for mark in "CD")
    closing = 100_00 + credits - debits
    opens = {8: "1E04", 143: "30062026", (151, 168): 100_00, 169: "CFBRL"}
    closes = {8: "5", 143: "02072026", (151, 168): abs(closing), 169: "CD"[closing < 0], 170: "F"}
    closes |= {(171, 176): len(entries) + 2, (177, 194): debits, (195, 212): credits}
    details = [holder | entry for entry in entries]
    return [holder | opens | (header or {}), *details, holder | closes | (trailer or {})]


def title240(code="06", *, paid=100_00, fee=0, number="777", t=None, u=None):
    segment_t = {8: "3", 14: "T", 16: code, 38: number, 59: "NF12", 74: "30062026"}
    segment_t |= {(82, 96): 100_00, 106: "ORDER-1", 149: "JOSÉ CONCEIÇÃO", (199, 213): fee}
    segment_t |= {(189, 198): 0, (214, 223): 0}
    segment_u = {8: "3", 14: "U", 16: code, (18, 77): 0, (78, 92): paid, (93, 137): 0}
    return [segment_t | (t or {}), segment_u | {138: "01072026", 146: "02072026"} | (u or {})]


def return_batch(*titles, count=None):
    details = [record for title in titles for record in title]
    return [{8: "1T01"}, *details, {8: "5", (18, 23): count or len(details) + 2}]


def cnab400(*details, bank="237", trailer=None):
    records = [{1: "02RETORNO01COBRANCA", 77: bank}, *details, {1: "9"} | (trailer or {})]
    numbered = (record | {(395, 400): n} for n, record in enumerate(records, start=1))
    return "".join(fixed(400, record) + "\r\n" for record in numbered)


def title400(code="06", *, paid=100_00, fee=0, more=None):
    """At the positions that Bradesco, Itaú and Santander share."""
    values = {1: "1", 38: "ORDER-1", 63: "00000777", 71: "00000000888P", 109: code, 111: "010726"}
    values |= {147: "300626", (153, 165): 100_00, (176, 188): fee, (254, 266): paid}
    return values | {296: "020726"} | (more or {})
