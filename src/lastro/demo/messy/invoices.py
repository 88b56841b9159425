"""The partners' invoices, in the national NFS-e layout."""

from collections.abc import Iterator, Sequence
from datetime import date
from random import Random

from lastro.demo.messy.days import EXPORTS, FIRST_DAY, FIRST_SALE
from lastro.demo.messy.world import Invoice, Order, Partner, reais, token

_CITY = "3550308"
_NAMESPACE = 'xmlns="http://www.sped.fazenda.gov.br/nfse" versao="1.00"'


def make_invoices(random: Random, orders: Sequence[Order]) -> list[Invoice]:
    """One for each paid order, or now and then for two of one partner's orders of a day."""
    invoices: list[Invoice] = []
    latest: dict[Partner, Invoice] = {}
    for order in orders:
        if order.paid_on is None:
            continue
        last = latest.get(order.partner)
        if last and _may_join(order, last) and random.random() < 0.2:
            order.customer = last.customer
            last.orders.append(order)
            last.cents += order.cents
            continue
        latest[order.partner] = invoice_for(order, order.paid_on, last.number + 1 if last else 1)
        invoices.append(latest[order.partner])
    for invoice in list(invoices):
        order = invoice.orders[0]
        if discount := order.discount:
            new = invoice_for(order, discount.day, latest[order.partner].number + 1)
            new.cents, new.replaces = order.cents - discount.cents, invoice.key
            latest[order.partner] = new
            invoices.append(new)
    return invoices


def _may_join(order: Order, invoice: Invoice) -> bool:
    charges = (charge for each in (order, *invoice.orders) for charge in each.charges)
    return invoice.day == order.paid_on and not any(charge.reversal for charge in charges)


def invoice_for(order: Order, day: date, number: int) -> Invoice:
    code = int(token(order.id), 16) % 10**9
    body = f"{_CITY}22{order.partner.cnpj}{number:013}{day:%y%m}{code:09}"
    rest = sum((ord(c) - 48) * (2 + i % 8) for i, c in enumerate(reversed(body))) % 11
    key = f"{body}{0 if rest < 2 else 11 - rest}"
    return Invoice(
        key, number, order.partner, day, order.cents, order.customer, [order], order.refunded_on
    )


def invoice_files(invoices: Sequence[Invoice]) -> Iterator[tuple[str, bytes]]:
    for since, today in EXPORTS:
        since = FIRST_SALE if since == FIRST_DAY else since
        documents = [_invoice(each) for each in invoices if since <= each.day <= today]
        documents += [
            _cancellation(each)
            for each in invoices
            if each.cancelled_on and since <= each.cancelled_on <= today
        ]
        lines = ['<?xml version="1.0" encoding="UTF-8"?>', "<Lote>", *documents, "</Lote>\n"]
        yield f"invoices/nfse-{today}.xml", "\n".join(lines).encode()


def _invoice(invoice: Invoice) -> str:
    issuer, (customer, customer_cnpj) = invoice.issuer, invoice.customer
    moment, total = f"{invoice.day}T21:00:00-03:00", reais(invoice.cents)
    # The layout has room for one order. The ERP's links give the others.
    named = [f"<infoCompl><xPed>{order.id}</xPed></infoCompl>" for order in invoice.orders]
    replaced = invoice.replaces and f"<subst><chSubstda>{invoice.replaces}</chSubstda></subst>"
    return (
        f'<NFSe {_NAMESPACE}><infNFSe Id="NFS{invoice.key}"><nNFSe>{invoice.number}</nNFSe>'
        f"<cStat>100</cStat><dhProc>{moment}</dhProc>"
        f"<emit><CNPJ>{issuer.cnpj}</CNPJ><xNome>{issuer.name}</xNome></emit>"
        f"<valores><vLiq>{total}</vLiq></valores>"
        f"<DPS><infDPS><tpAmb>1</tpAmb><dhEmi>{moment}</dhEmi><dCompet>{invoice.day}</dCompet>"
        f"{replaced}<toma><CNPJ>{customer_cnpj}</CNPJ><xNome>{customer}</xNome></toma>"
        f"<serv>{named[0] if len(named) == 1 else ''}</serv>"
        f"<valores><vServPrest><vServ>{total}</vServ></vServPrest></valores>"
        "</infDPS></DPS></infNFSe></NFSe>"
    )


def _cancellation(invoice: Invoice) -> str:
    return (
        f"<evento {_NAMESPACE}><infEvento><pedRegEvento><infPedReg><tpAmb>1</tpAmb>"
        f"<dhEvento>{invoice.cancelled_on}T22:00:00-03:00</dhEvento><chNFSe>{invoice.key}</chNFSe>"
        "<e101101><xDesc>Cancelamento de NFS-e</xDesc><cMotivo>2</cMotivo></e101101>"
        "</infPedReg></pedRegEvento></infEvento></evento>"
    )
