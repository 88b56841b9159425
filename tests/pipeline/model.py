"""The rules again, in plain Python and exact fractions, sharing no code with the product.

It takes whole history at once, as dicts with dates and with amounts in cents.
"""

import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from fractions import Fraction
from math import floor

REVERSALS = ("refund", "chargeback", "chargeback_reversal")
DAY = timedelta(days=1)
HOLIDAYS = {date(2026, 6, 4), date(2026, 9, 7)}


def rounded(value):
    return floor(value + Fraction(1, 2))


def split(cents, shares, residual):
    exact = {p: cents * share / sum(shares.values()) for p, share in shares.items()}
    parts = {partner: floor(part) for partner, part in exact.items()}
    left = cents - sum(parts.values())
    if residual.startswith("remainder_to:"):
        named = residual.split(":")[1]
        parts[named if named in parts else next(iter(parts))] += left
        return Counter(parts)
    queue = [partner for partner in shares if shares[partner] > 0]
    if residual == "largest_remainder":
        queue.sort(key=lambda partner: parts[partner] - exact[partner])
    for partner in queue[:left]:
        parts[partner] += 1
    return Counter(parts)


def totals_of(terms, cents, fee):
    """Each partner's gross, fee and provision."""
    gross = split(cents, terms["shares"], terms["residual"])
    bearers = {p: share for p, share in terms["shares"].items() if p in terms["bearers"]}
    fees = split(fee, bearers, terms["residual"])
    return {p: (gross[p], fees[p], rounded(gross[p] * terms["rates"][p])) for p in terms["shares"]}


def identity(event):
    kind = event.get("kind") if event["type"] in ("tax_withholding", "fee", "adjustment") else None
    return *instalment(event), event["type"], event.get("event_ref"), kind


def instalment(event):
    return event["provider"], event["payment_id"], event["installment"]


class Model:
    """`versions` lists the contract versions in the order in which they were approved."""

    def __init__(self, events, versions, statements):
        self.events, self.versions = events, versions
        self.verdicts = [self._standing(n) for n in range(len(events))]
        self.current = [e for e, verdict in zip(events, self.verdicts, strict=True) if not verdict]
        self.allocations = []
        self.settled = defaultdict(list)
        waiting = [n for n, verdict in enumerate(self.verdicts) if not verdict]
        for n in (n for n in waiting if events[n]["type"] not in REVERSALS):
            self.verdicts[n] = self._price(events[n])
        reversals = [n for n in waiting if events[n]["type"] in REVERSALS]
        order = ("event_date", "type", "event_ref")
        for n in sorted(reversals, key=lambda n: [events[n].get(name, "") for name in order]):
            self.verdicts[n] = self._reverse(events[n])
        self.rows = reconcile(self.allocations, statements)

    def _standing(self, n):
        event = self.events[n]
        if "rejected" in event:
            return event["rejected"]
        if event in self.events[:n]:
            return "duplicate"
        rivals = [e for e in self.events if "rejected" not in e and identity(e) == identity(event)]
        if any(rival["version"] > event["version"] for rival in rivals):
            return "history"
        if any(rival["version"] == event["version"] and rival != event for rival in rivals):
            return "conflict"
        return None

    def _date(self, event, name):
        of_payment = [e for e in self.current if instalment(e)[:2] == instalment(event)[:2]]
        own = [e for e in of_payment if instalment(e) == instalment(event)]
        is_withholding = event["type"] == "tax_withholding"
        for donors in (
            [event],
            [e for e in own if is_withholding and e["type"] == "settlement"],
            [e for e in own if e["type"] == "capture"],
            [e for e in of_payment if e["type"] == "capture"],
        ):
            if len(dates := {donor[name] for donor in donors if name in donor}) == 1:
                return dates.pop()
        return None

    def _price(self, event):
        if event["type"] in ("fee", "adjustment"):
            return "counted"
        versions = {v["valid_from"]: v for v in self.versions if v["id"] == event["contract_id"]}
        if not versions:
            return "no_contract"
        day = self._date(event, next(iter(versions.values()))["reference_date"] + "_date")
        if day is None:
            return "no_reference_date"
        terms = versions.get(max((start for start in versions if start <= day), default=None))
        if terms is None or day > (terms["valid_to"] or date.max):
            return "no_contract"
        if event["currency"] != "BRL":
            return "currency_mismatch"
        sale_date = self._date(event, "sale_date")
        if event["type"] == "tax_withholding":
            parts = split(event["amount"], terms["shares"], terms["residual"])
            for partner in terms["shares"]:
                self._allocate(event, sale_date, partner, 0, 0, 0, withheld=parts[partner])
        elif event["type"] == "settlement":
            fee = event.get("fee", 0)
            if terms["fee_rate"] is not None or terms["fee_fixed"] is not None:
                fee = rounded(event["amount"] * (terms["fee_rate"] or 0)) + (
                    terms["fee_fixed"] or 0
                )
            for partner, amounts in totals_of(terms, event["amount"], fee).items():
                self._allocate(event, sale_date, partner, *amounts)
            state = {"terms": terms, "amount": event["amount"], "fee": fee, "sale_date": sale_date}
            self.settled[instalment(event)].append(state | {"reversed": 0, "charged_back": 0})
        return "counted"

    def _reverse(self, event):
        originals = self.settled[instalment(event)]
        if len(originals) != 1:
            return "ambiguous_original" if originals else "original_missing"
        if event["currency"] != "BRL":
            return "currency_mismatch"
        [sale] = originals
        step = -event["amount"] if event["type"] == "chargeback_reversal" else event["amount"]
        charged_back = sale["charged_back"] + (0 if event["type"] == "refund" else step)
        if sale["reversed"] + step > sale["amount"] or charged_back < 0:
            return "over_reversal"

        def undone(cents):
            returns = sale["terms"]["refund_returns_fee"] and sale["amount"]
            fee = rounded(Fraction(sale["fee"] * cents, sale["amount"])) if returns else 0
            return totals_of(sale["terms"], cents, fee)

        before, after = undone(sale["reversed"]), undone(sale["reversed"] + step)
        for partner in before:
            change = (old - new for old, new in zip(before[partner], after[partner], strict=True))
            self._allocate(event, sale["sale_date"], partner, *change)
        sale.update(reversed=sale["reversed"] + step, charged_back=charged_back)
        return "counted"

    def _allocate(self, event, sale_date, partner, gross, fees, provision, withheld=0):
        self.allocations.append(
            {
                "row": (event["provider"], event["settlement_batch"], partner),
                "partner": partner,
                "date": event["event_date"],
                "month": (sale_date or event["event_date"]).replace(day=1),
                "gross": gross,
                "fees": fees,
                "tax_withheld": withheld,
                "expected": gross - fees - withheld,
                "provision": provision,
            }
        )

    def partners(self):
        totals, months = defaultdict(Counter), defaultdict(Counter)
        for allocation in self.allocations:
            for name in ("gross", "fees", "tax_withheld", "expected", "provision"):
                totals[allocation["partner"]][name] += allocation[name]
                months[allocation["partner"], allocation["month"]][name] += allocation[name]
        for (partner, _), month in months.items():
            offset = max(0, min(month["tax_withheld"], month["provision"]))
            totals[partner]["available"] += month["expected"] - month["provision"] + offset
        return {partner: dict(total) for partner, total in totals.items()}


def reconcile(allocations, statements):
    """A statement is its partner, the days it covers, and its lines."""
    rows = {}
    for each in allocations:
        row = rows.setdefault(each["row"], {"dates": [], "expected": 0, "lines": []})
        row["dates"].append(each["date"])
        row["expected"] += each["expected"]

    lines, open_credits = Counter(), []
    for partner, _, own in statements:
        lines |= Counter((partner, *line) for line in own)
    for partner, day, cents, description, reference in lines.elements():
        words = re.findall(r"\w+", description.lower()) if cents > 0 else []
        fitting = [
            row
            for (_, batch, owner), row in rows.items()
            if owner == partner
            and min(row["dates"]) - 5 * DAY <= day <= max(row["dates"]) + 30 * DAY
            and batch.lower() in (reference.lower(), *words)
        ]
        if len(fitting) == 1:
            fitting[0]["lines"].append(cents)
        elif cents > 0:
            open_credits.append((partner, day))

    debts, result = Counter(), {}
    for key, row in sorted(rows.items(), key=lambda item: (max(item[1]["dates"]), item[0][1])):
        provider, _, partner = key
        carried_in, expected = debts[provider, partner], row["expected"]
        debited = sum(cents for cents in row["lines"] if cents < 0)
        if debited and debited == expected:
            payable = expected
        elif debited and (expected < 0 or sum(row["lines"]) < 0):
            payable, debts[provider, partner] = expected + carried_in, 0
        else:
            payable = max(expected + carried_in, 0)
            debts[provider, partner] = min(expected + carried_in, 0)
        outcome = _outcome(row, payable, partner, statements, open_credits)
        result[key] = (expected, carried_in, payable, *outcome)
    return result


def _outcome(row, payable, partner, statements, open_credits):
    if row["lines"]:
        return sum(row["lines"]), "reconciled" if sum(row["lines"]) == payable else "difference"
    if payable == 0:
        return None, "carried_forward"
    due = max(row["dates"])
    after = next(d for n in range(1, 9) if (d := due + n * DAY).weekday() < 5 and d not in HOLIDAYS)
    spans = [days for owner, days, _ in statements if owner == partner]
    if not all(any(first <= day <= last for first, last in spans) for day in (due, after)):
        return None, "awaiting_statement"
    if any(owner == partner and due <= day <= after for owner, day in open_credits):
        return None, "unmatched"
    return 0, "missing_credit"
