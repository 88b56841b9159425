"""What the banks show: the providers' credits, among each holder's other business."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from random import Random

from lastro.demo.messy.days import FIRST_DAY, TODAY, each_day, is_open, open_days_later
from lastro.demo.messy.pagarme import Batch
from lastro.demo.messy.world import ASAAS, PAGARME, BankLine, Partner, Payout, RowKey, payout_row

# Each bank spells a payer in its own way, and none gives the batch.
_WORDINGS = {
    "341": {PAGARME: "TED 197.0001 PAGAR.ME PAGAMENTOS", ASAAS: "PIX TRANSF ASAAS GESTAO FIN"},
    "077": {PAGARME: "Transferência recebida - Pagar.me S.A.", ASAAS: "Pix recebido - Asaas IP"},
    "033": {PAGARME: "TED RECEBIDA PAGAR ME PAGAMENTOS S A", ASAAS: "PIX RECEBIDO ASAAS I.P. S.A."},
    "237": {PAGARME: "TED-TRANSF ELET PAGARME", ASAAS: "TRANSF PIX REM: ASAAS"},
    "104": {PAGARME: "CRED TED PAGAR.ME PAGTOS", ASAAS: "CRED PIX ASAAS GESTAO"},
    "748": {PAGARME: "TED PAGAR.ME INST PAGTO", ASAAS: "RECEBIMENTO PIX ASAAS"},
}
_OTHER_CREDITS = (
    "PIX RECEBIDO CONDOMINIO",
    "DEPOSITO EM DINHEIRO",
    "RESGATE APLICACAO CDB",
    "ESTORNO A PAGAR MENSAL",
    "TED RECEBIDA MESMA TITUL",
)
_OTHER_DEBITS = (
    "TARIFA PACOTE SERVICOS",
    "PAGTO BOLETO ALUGUEL",
    "DAS SIMPLES NACIONAL",
    "PIX ENVIADO FORNECEDOR",
    "PAGTO BOLETO ASAAS",
)
_OTHER_LINES_PER_ACCOUNT = 16


def credit(holder: Partner, like: BankLine) -> BankLine:
    """The same money, in the words of this holder's bank."""
    text = _WORDINGS[holder.account.bank][str(like.payer)]
    return BankLine(holder, like.day, like.cents, text, like.payer, dict(like.pays))


def reversal(random: Random, credit: BankLine, day: date) -> BankLine:
    """The debit that takes a credit back. Some banks do not say whose credit it was."""
    means = "PIX" if credit.payer == ASAAS else "TED"
    texts = (f"ESTORNO {credit.text}", "ESTORNO DE CREDITO", f"DEVOLUCAO {means} RECEBIDO")
    return BankLine(credit.holder, day, -credit.cents, random.choice(texts))


def reworded(line: BankLine) -> str:
    """As the bank's other channel words it, which leaves the payer out."""
    return "CREDITO EM CONTA" if line.payer else line.text.capitalize()


def provider_credits(
    random: Random, batches: Iterable[Batch], payouts: Iterable[Payout]
) -> list[BankLine]:
    by_day = defaultdict(list)
    for batch in batches:
        if batch.sent and batch.recipient.habit != "unseen":
            by_day[batch.recipient, batch.day].append(batch)
    lines = [
        BankLine(holder, open_days_later(day, holder.days_late), sum(p.values()), "", PAGARME, p)
        for (holder, day), own in by_day.items()
        for p in _transfers(random, own)
    ]
    for payout in payouts:
        if not payout.failed:
            pays = {payout_row(payout.provider, payout.partner.id, payout.day): payout.cents}
            lines.append(
                BankLine(payout.partner, payout.day, payout.cents, "", payout.provider, pays)
            )
    return [credit(line.holder, line) for line in lines if line.day <= TODAY]


def _transfers(random: Random, batches: Sequence[Batch]) -> Iterator[dict[RowKey, int]]:
    """What each credit of one partner's day pays."""
    if batches[0].recipient.habit == "daily":
        yield {batch.row: batch.sent for batch in batches}
        return
    for batch in batches:
        first = batch.sent * random.randint(20, 80) // 100
        if first and random.random() < 0.03:
            yield {batch.row: first}
            yield {batch.row: batch.sent - first}
        else:
            yield {batch.row: batch.sent}


def other_business(
    random: Random, holders: Iterable[Partner], credits: Sequence[BankLine]
) -> Iterator[BankLine]:
    days = list(each_day(FIRST_DAY, TODAY))
    for holder in holders:
        for day in random.choices(days, k=_OTHER_LINES_PER_ACCOUNT):
            sign = random.choice((1, -1, -1))
            texts = _OTHER_CREDITS if sign > 0 else _OTHER_DEBITS
            text = random.choice([each for each in texts if is_open(day) or "PIX" in each])
            yield BankLine(holder, day, sign * random.randrange(10_00, 900_00), text)
    # A customer who happens to pay what a provider owes, on the very day.
    for line in random.sample(credits, len(credits) // 100):
        yield BankLine(line.holder, line.day, line.cents, _OTHER_CREDITS[0])


def booked(random: Random, lines: Sequence[BankLine]) -> list[BankLine]:
    """In order of day, and in no order within one. Each gets the bank's document number."""
    ordered = sorted(random.sample(lines, len(lines)), key=lambda line: line.day)
    for number, line in enumerate(ordered, start=4_000_001):
        line.document = str(number)
    return ordered
