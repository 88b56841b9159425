"""What goes wrong between a provider and a bank statement."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from lastro.demo.messy.bank import credit, reversal
from lastro.demo.messy.days import EXPORTS, later, open_days_later
from lastro.demo.messy.faults import Fault, Planter, Sign, place
from lastro.demo.messy.world import BankLine, Partner


class BankFaults:
    def __init__(self, planter: Planter, lines: list[BankLine]) -> None:
        self.planter, self.lines, self.random = planter, lines, planter.random

    def plant(self, partners: Sequence[Partner]) -> None:
        credits, whole = [line for line in self.lines if line.payer], self._whole_credits()
        self.planter.plant(whole, partial(self._if_free, partial(self._misdirected, whole)))
        self.planter.plant(credits, partial(self._if_free, self._short))
        for plant in (self._missing, self._paid_twice, self._late):
            self.planter.plant(whole, partial(self._if_free, plant))
        self.planter.plant(partners, self._missing_statement)

    def reverse_credits(self) -> None:
        """Some stay reversed. One in 200 is sent again, which is no fault."""
        # Nothing would tell which of two equal credits a bare `ESTORNO` takes back.
        equal = Counter((line.holder, line.cents) for line in self.lines)
        sole = [line for line in self._whole_credits() if equal[line.holder, line.cents] == 1]
        self.planter.plant(sole, partial(self._if_free, self._reversed))
        for line in self.random.sample(sole, len(sole) // 200):
            day = open_days_later(line.day, self.random.randint(0, 1))
            if all(self.planter.is_free(line.holder, str(line.payer), d) for d in (line.day, day)):
                self.lines += [replace(line, pays={}), reversal(self.random, line, line.day)]
                line.day = day

    def _whole_credits(self) -> list[BankLine]:
        """To lose one of a batch's two credits is to be short, which is a kind of its own."""
        credits = [line for line in self.lines if line.pays]
        lines_by_row = Counter(row for line in credits for row in line.pays)
        return [line for line in credits if all(lines_by_row[row] == 1 for row in line.pays)]

    def _if_free(self, plant: Callable[[BankLine], Fault | None], line: BankLine) -> Fault | None:
        return plant(line) if self.planter.is_free(line.holder, str(line.payer), line.day) else None

    def _short(self, line: BankLine) -> Fault | None:
        if (cents := line.cents * self.random.randint(2, 40) // 100) < 1_00:
            return None
        line.cents -= cents
        fault = _fault("short_credit", line, _sign("under_investigation", line, -cents))
        # A credit for several batches may leave the last with nothing, and so give several cases.
        if cents >= min(line.pays.values()):
            fault.signs = [replace(fault.signs[0], cents=None)]
            fault.spreads = True
        return fault

    def _missing(self, line: BankLine) -> Fault:
        return _fault("missing_credit", line, self._taken_away(line))

    def _reversed(self, line: BankLine) -> Fault:
        sign, day = self._taken_away(line), open_days_later(line.day, self.random.randint(0, 2))
        self.lines += [replace(line, pays={}), reversal(self.random, line, day)]
        return _fault("reversed_credit", line, sign)

    def _paid_twice(self, line: BankLine) -> Fault:
        self.lines.append(again := replace(line, pays={}))
        return _fault("paid_twice", line, _sign("unexpected_credit", again, line.cents))

    def _late(self, line: BankLine) -> Fault | None:
        late = replace(line, day=open_days_later(line.day, self.random.randint(2, 5)))
        if not self.planter.is_free(line.holder, str(line.payer), late.day):
            return None
        self.lines.append(late)
        signs = self._taken_away(line), _sign("unexpected_credit", late, line.cents)
        return _fault("late_credit", line, *signs)

    def _misdirected(self, credits: Sequence[BankLine], line: BankLine) -> Fault | None:
        """Into the account of a partner who is due the same amount on the same day."""
        twin, same = line.holder.twin, (line.holder.twin, line.day, line.cents)
        if twin is None or not any((c.holder, c.day, c.cents) == same for c in credits):
            return None
        self.lines.append(astray := credit(twin, line))
        signs = self._taken_away(line), _sign("unexpected_credit", astray, line.cents)
        return _fault("paid_to_another", line, *signs)

    def _taken_away(self, line: BankLine) -> Sign:
        """A credit is not called missing while one of unknown origin could be it."""
        self.lines.remove(line)
        last = open_days_later(line.day, 1)
        is_in_doubt = any(
            each.holder is line.holder and line.day <= each.day <= last
            for each in self.lines
            if each.cents > 0 and not each.payer
        )
        return _sign("unmatched" if is_in_doubt else "missing_credit", line, -line.cents)

    def _missing_statement(self, partner: Partner) -> Fault | None:
        """The second export lacks the account, so only the days that the others repeat are seen."""
        first, last = later(EXPORTS[0][1], 1), later(EXPORTS[2][0], -1)
        own = [line for line in self.lines if line.holder is partner and line.payer]
        cents = sum(line.cents for line in own if first <= line.day <= last)
        if not cents or not self.planter.is_free(partner, partner.provider, first):
            return None
        partner.statement_gap = (first, last)
        sign = Sign("reconciliation", "awaiting_statement", partner.id, cents)
        return Fault("missing_statement", partner, first, cents, [sign])


def _sign(name: str, line: BankLine, cents: int) -> Sign:
    return Sign("cases", name, place(line.payer, line.holder.id, line.day), cents)


def _fault(kind: str, line: BankLine, *signs: Sign) -> Fault:
    shifts = {sign.subject: sign.cents or 0 for sign in signs}
    return Fault(kind, line.holder, line.day, abs(signs[0].cents or 0), list(signs), shifts)
