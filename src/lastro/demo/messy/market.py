"""The partners, and what they sell."""

from dataclasses import replace
from datetime import date
from itertools import product
from random import Random
from string import ascii_uppercase

from lastro.core.cnpj import with_check_digits
from lastro.demo.messy.days import FIRST_DAY, FIRST_SALE, TODAY, each_day, later
from lastro.demo.messy.world import (
    ASAAS,
    BOLETO,
    CARD,
    PAGARME,
    PIX,
    Account,
    Charge,
    Habit,
    Order,
    Partner,
    Reversal,
    token,
)

OFX_BANKS, CNAB_BANKS = ("341", "077", "033"), ("237", "104", "748")
INSTALLMENTS = (1, 2, 3, 6)
_SIGNED_ON = date(2026, 1, 1)
_ORDERS_PER_PARTNER = 24
_PARTNERS_PER_FRANCHISE = 25

_TRADES = """Oficina Estúdio Clínica Escola Ateliê Gráfica Lavanderia Academia Pousada Agência
    Marcenaria Consultoria Tradutora Locadora Vidraçaria Serralheria Produtora Editora Dedetizadora
    Transportadora""".split()  # noqa: SIM905
_PLANTS = """Ipê Jatobá Buriti Aroeira Pequi Jequitibá Açaí Mandacaru Araucária Carnaúba Umbu Cajá
    Babaçu Pitanga Sucupira Embaúba Guaraná Cupuaçu Jacarandá Quaresmeira Baru Juçara Macaúba
    Graviola Tucumã""".split()  # noqa: SIM905
MOST_PARTNERS = len(_TRADES) * len(_PLANTS)

# In each twenty partners.
_HABIT_COUNTS: dict[tuple[str, Habit], int] = {
    (PAGARME, "each_batch"): 8,
    (PAGARME, "daily"): 4,
    (PAGARME, "balance"): 2,
    (PAGARME, "unseen"): 1,
    (ASAAS, "balance"): 2,
    (ASAAS, "unseen"): 3,
}
_HABITS = [habit for habit, count in _HABIT_COUNTS.items() for _ in range(count)]
_LIST_PRICES = (49_90, 89_90, 99_00, 120_00, 149_90, 199_00, 250_00, 349_90, 590_00, 1200_00)
_BRANDS = ("visa", "visa", "mastercard", "mastercard", "elo")


def make_operator(random: Random) -> Partner:
    return Partner(
        "OP",
        "Feira Aberta Serviços Digitais Ltda",
        _cnpj(random, 0),
        Account("341", 1, 10000, 1),
        PAGARME,
        f"re_{token('operator')}",
        "each_batch",
        _SIGNED_ON,
        opening_balance=random.randrange(500_00, 5000_00),
    )


def make_partners(random: Random, count: int) -> list[Partner]:
    names = random.sample(list(product(_TRADES, _PLANTS)), count)
    partners = [_partner(random, number, " ".join(name)) for number, name in enumerate(names, 1)]
    shops = [each for each in partners if each.habit == "each_batch" and not each.days_late]
    shops = random.sample(shops, 2 * -(-count // _PARTNERS_PER_FRANCHISE))
    for first, second in zip(shops[::2], shops[1::2], strict=True):
        first.twin, second.twin = second, first
        second.commission_percent = first.commission_percent
        second.new_commission_percent = first.new_commission_percent
        second.bears_fee, second.anticipates = first.bears_fee, first.anticipates
    return partners


def _partner(random: Random, number: int, name: str) -> Partner:
    provider, habit = _HABITS[number * 7 % len(_HABITS)]
    bank = random.choice(OFX_BANKS + CNAB_BANKS)
    wallet = token("wallet", number, length=32)
    wallet = "-".join(wallet[a:b] for a, b in ((0, 8), (8, 12), (12, 16), (16, 20), (20, 32)))
    commission = random.randint(8, 20)
    return Partner(
        f"P{number:03}",
        f"{name} Ltda",
        _cnpj(random, number),
        Account(bank, random.randint(1, 4999), 10000 + number * 37, random.randint(0, 9)),
        provider,
        f"re_{token('recipient', number)}" if provider == PAGARME else wallet,
        habit,
        _SIGNED_ON,
        commission,
        commission + random.choice((-2, 2, 3)) if number % 9 == 0 else None,
        bears_fee=provider == PAGARME and random.random() < 0.7,
        anticipates=provider == PAGARME and number % 7 == 0,
        days_late=int(habit == "daily" and number % 3 == 0),
        opening_balance=random.randrange(2000_00) if habit == "balance" else 0,
    )


def _cnpj(random: Random, number: int) -> str:
    """One in ten has letters, as those issued since July 2026 may."""
    middle = "".join(random.choices(ascii_uppercase if number % 10 == 3 else "0123456789", k=3))
    return with_check_digits(f"99{middle}{number:03}0001")


def make_orders(random: Random, partners: list[Partner]) -> list[Order]:
    customers = [
        (f"Condomínio {plant} {block}", _cnpj(random, 600 + number))
        for number, (plant, block) in enumerate(product(_PLANTS, ("I", "II", "III", "IV")))
    ]
    days = list(each_day(FIRST_SALE, TODAY))
    orders: list[Order] = []
    for partner in partners:
        if partner.twin and partner.twin.id < partner.id:
            continue
        count = _ORDERS_PER_PARTNER * random.choice((2, 3, 4, 4, 6, 8, 8, 20)) // 6
        for day in random.choices(days, k=count):
            order = _order(random, partner, day, random.choice(customers))
            if day < FIRST_DAY and (partner.anticipates or _methods(order) != {CARD}):
                continue
            orders.append(order)
            if partner.twin:
                twin = replace(order, partner=partner.twin, customer=random.choice(customers))
                twin.charges = [replace(charge, order=twin) for charge in order.charges]
                orders.append(twin)
    random.shuffle(orders)
    orders.sort(key=lambda order: order.day)
    for number, order in enumerate(orders, start=100_001):
        order.id = f"PED-{number}"
        for charge in order.charges:
            charge.id = f"ch_{random.getrandbits(64):016x}"
        _reverse_now_and_then(random, order)
    return orders


def _methods(order: Order) -> set[str]:
    return {charge.method for charge in order.charges}


def _order(random: Random, partner: Partner, day: date, customer: tuple[str, str]) -> Order:
    is_listed = random.random() < 0.5
    cents = random.choice(_LIST_PRICES) if is_listed else random.randrange(40_00, 1500_00)
    method = random.choices((CARD, PIX, BOLETO), (50, 35, 15))[0]
    paid_on: date | None = day
    if method == BOLETO:
        paid_on = later(day, random.randint(0, 3))
        paid_on = paid_on if paid_on <= TODAY and random.random() < 0.85 else None
    order = Order("", partner, day, cents, customer, paid_on)
    if method == CARD and cents > 300_00 and random.random() < 0.06:
        order.charges.append(Charge("", order, PIX, 100_00, paid_on))
        cents -= 100_00
    charge = Charge("", order, method, cents, paid_on)
    if method == CARD:
        charge.brand = random.choice(_BRANDS)
        charge.installments = random.choices(INSTALLMENTS, (5, 2, 2, 1))[0] if cents > 99_00 else 1
    order.charges.append(charge)
    return order


def _reverse_now_and_then(random: Random, order: Order) -> None:
    [charge, *others] = order.charges
    if order.paid_on is None or others or charge.method == BOLETO:
        return
    luck, day = random.random(), later(order.paid_on, random.randint(2, 45))
    if luck < 0.03:
        reversal = Reversal("refund", day, charge.cents)
    elif luck < 0.05 and charge.method == PIX:
        reversal = Reversal("refund", day, charge.cents * random.randint(10, 70) // 100)
    elif luck < 0.08 and charge.method == CARD and charge.installments == 1:
        day = later(order.paid_on, random.randint(40, 70))
        won_on = later(day, random.randint(10, 25)) if random.random() < 0.4 else None
        reversal = Reversal("chargeback", day, charge.cents, won_on)
    else:
        return
    if FIRST_DAY <= reversal.day <= TODAY:
        charge.reversal = reversal
        if reversal.kind == "refund" and reversal.cents == charge.cents:
            order.refunded_on = reversal.day
