"""The lists of Pagar.me, Asaas, Stripe and Pix, and how each is asked for."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from urllib.parse import quote
from zoneinfo import ZoneInfo

from lastro.collect.addresses import parse_url
from lastro.collect.client import Access
from lastro.collect.paging import ByCursor, ByLastId, ByOffset, ByPageNumber
from lastro.collect.plans import Api, Listing
from lastro.formats.providers.asaas_payments import SPLITS_TO_SEND
from lastro.formats.providers.values import Item
from lastro.formats.toml_file import Section

Window = Callable[[datetime, datetime], Mapping[str, str]]

_BRASILIA = ZoneInfo("America/Sao_Paulo")
_STRIPE_VERSION = "2025-03-31.basil"
# A Pix can be refunded for 90 days, and the refund takes a while to settle.
_PIX_REFUND_SPAN = timedelta(days=100)

TIME_FORMATS: dict[str, Callable[[datetime], str]] = {
    "instant": lambda moment: f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
    "date": lambda moment: moment.date().isoformat(),
    "unix": lambda moment: str(int(moment.timestamp())),
}


def between(first: str | None, last: str | None, spell: Callable[[datetime], str]) -> Window:
    return lambda *ends: {n: spell(end) for n, end in zip((first, last), ends, strict=True) if n}


def page_size(section: Section, usual: int, most: int) -> str:
    size = section.get("page_size", int)
    if size is not None and not 2 <= size <= most:
        raise section.error("page_size", f"page_size must be from 2 to {most}")
    return str(size or usual)


def required_url(section: Section, key: str) -> str:
    return section.parsed(key, parse_url) or section.need(key, str)


def _brasilia_day(moment: datetime) -> str:
    return moment.astimezone(_BRASILIA).date().isoformat()


def pagarme(section: Section) -> Api:
    size = page_size(section, 1000, 1000)
    # By the time of their last change, which finds both new payables and those now paid.
    changed = between("updated_since", "updated_until", TIME_FORMATS["instant"])
    cursor = ByCursor("forward_cursor", "paging.forward_cursor")
    listings = [Listing("payables", "payables", cursor, {"size": size}, changed)]
    if section.flag("settlements", default=False):
        paid = between("payment_date_start", "payment_date_end", _brasilia_day)
        pages = ByPageNumber("page", first=1)
        settlements = Listing("settlements", "settlements", pages, {"limit": size}, paid)
        listings.append(replace(settlements, open_since=_pending_settlement))
    base_url = section.parsed("base_url", parse_url) or "https://api.pagar.me/core/v5"
    return Api(Access(base_url, "basic"), tuple(listings))


def _pending_settlement(item: Item) -> datetime | None:
    return _start_of_day(item, "payment_date") if item.raw("status") == "pending" else None


def _start_of_day(item: Item, name: str) -> datetime:
    return datetime.combine(item.day(name, _BRASILIA), time(), _BRASILIA)


def asaas(section: Section) -> Api:
    query, offsets = {"limit": page_size(section, 100, 100)}, ByOffset("offset", "hasMore")
    created = between("dateCreated[ge]", "dateCreated[le]", _brasilia_day)
    received = between("paymentDate[ge]", "paymentDate[le]", _brasilia_day)
    dated = between("startDate", "finishDate", _brasilia_day)
    statement = Listing("statement", "financialTransactions", offsets, query, dated)
    listings = (
        Listing("payments-created", "payments", offsets, query, created),
        Listing("payments-received", "payments", offsets, query, received, open_since=_unsent),
        # Payments cannot be listed by the time of a change, but each change leaves a row here.
        replace(statement, query=query | {"order": "asc"}, detail=_payment_of_row),
    )
    base_url = section.parsed("base_url", parse_url) or "https://api.asaas.com/v3"
    return Api(Access(base_url, "header:access_token"), listings)


def _unsent(payment: Item) -> datetime | None:
    is_waiting = any(split.raw("status") in SPLITS_TO_SEND for split in payment.children("split"))
    return _start_of_day(payment, "paymentDate") if is_waiting else None


def _payment_of_row(row: Item) -> str | None:
    payment_id = row.optional("paymentId")
    return payment_id and f"payments/{quote(payment_id, safe='')}"


def stripe(section: Section) -> Api:
    limit, paging = {"limit": page_size(section, 100, 100)}, ByLastId("starting_after", "has_more")
    created = between("created[gte]", "created[lte]", TIME_FORMATS["unix"])
    # Only its expanded source says which charge a refund or a dispute is of.
    query = limit | {"expand[]": "data.source"}
    transactions = Listing("transactions", "balance_transactions", paging, query, created)

    def content(payout: Item) -> Listing | None:
        if payout.raw("automatic") is not True:
            return None
        if payout.raw("reconciliation_status") != "completed":
            return None
        payout_id, made_at = payout.text("id"), payout.instant("created").isoformat()
        return replace(
            transactions,
            name=f"payout-{payout_id}",
            query=query | {"payout": payout_id},
            window=lambda *_: {},
            # The rows do not name their payout, so the load keeps the one that was asked for.
            constants={"settlement_batch": payout_id, "observed_at": made_at},
        )

    listings = (
        replace(transactions, open_since=_in_progress),
        Listing(
            "payouts", "payouts", paging, limit, created, open_since=_in_progress, content=content
        ),
    )
    headers = {"Stripe-Version": _STRIPE_VERSION}
    if account := section.parsed("account", _parse_stripe_account):
        headers["Stripe-Account"] = account
    base_url = section.parsed("base_url", parse_url) or "https://api.stripe.com/v1"
    return Api(Access(base_url, "bearer", headers), listings)


def _in_progress(item: Item) -> datetime | None:
    is_open = item.raw("status") == "pending" or item.raw("reconciliation_status") == "in_progress"
    return item.instant("created") if is_open else None


def _parse_stripe_account(text: str) -> str:
    if not re.fullmatch(r"acct_[A-Za-z0-9]+", text):
        raise ValueError("this is not the id of a connected account, such as acct_123")
    return text


def pix(section: Section) -> Api:
    total = "parametros.paginacao.quantidadeTotalDeItens"
    received = Listing(
        "received",
        "pix",
        ByPageNumber("paginacao.paginaAtual", first=0, total=total),
        {"paginacao.itensPorPagina": page_size(section, 100, 1000)},
        between("inicio", "fim", TIME_FORMATS["instant"]),
        records="pix",
        id="endToEndId",
    )
    # A refund can only be found by the time of its Pix.
    query = {**received.query, "devolucaoPresente": "true"}
    refunded = replace(received, name="refunded", query=query, least_overlap=_PIX_REFUND_SPAN)
    access = Access(
        required_url(section, "base_url"),
        "oauth",
        token_url=required_url(section, "token_url"),
        client_id=section.need("client_id", str),
        scope="pix.read",
    )
    return Api(access, (received, refunded))
