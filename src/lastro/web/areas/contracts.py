"""Reading and comparing versions of contracts, partners and policies."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from fastapi import Depends, Query, Response

from lastro.core.bank_accounts import normalise_account
from lastro.core.cnpj import normalise_cnpj
from lastro.core.errors import NotFoundError, RefusedError
from lastro.drafting.draft_text import checks_in
from lastro.drafting.proposal import AUTHOR, PROPOSED
from lastro.evidence.scoped.comparisons import Sample, compare
from lastro.evidence.scoped.contracts import Kind, Registry, State
from lastro.evidence.scoped.reader import Row
from lastro.evidence.scoped.suggested import citations
from lastro.formats.exports import plain_text
from lastro.formats.policies import parse_unsigned_amount
from lastro.registry.access import Right
from lastro.web.answers import download
from lastro.web.cells import sentence
from lastro.web.contract_drafting import plain_amount
from lastro.web.filters import Paged, Paging, Search, Words, searched
from lastro.web.routes import Routes
from lastro.web.site import Notice
from lastro.web.visit import Here, Visit

routes = Routes("contracts")

_FIRST_WAITING, _WAITING_A_PAGE = 10, 500  # A form holds 1,000 fields.
_SAMPLE_CENTS = 100_000

Id = Annotated[str, Query(description="Such as K1-v2.")]
Which = Annotated[Kind | None, Query(description="Where a partner and a contract share the id.")]
Other = Annotated[str, Query(alias="with", description="By default, the one that it follows.")]
Count = Annotated[int, Query(ge=1, le=9999, description="How many the sale has.")]


@dataclass(frozen=True)
class Comparison:
    id: Id
    other: Other = ""
    kind: Which = None
    amount: str = ""
    method: str = ""
    installments: Count = 1

    def made(self, registry: Registry, cents: int | None) -> Row:
        sample = Sample(cents or _SAMPLE_CENTS, self.method, self.installments)
        return compare(registry, self.id, self.other, self.kind, sample)


Compared = Annotated[Comparison, Depends()]


@routes.get("/contracts", Right.OVERSEE)
def index(
    visit: Here,
    search: Search,
    paging: Paged,
    kind: Kind = "contracts",
    state: State | Literal[""] = "",
) -> Response:
    registry = Registry(visit.reader)
    return visit.page(
        "contracts/index.html",
        waiting=Paging(1, _FIRST_WAITING).of(registry.waiting()),
        found=paging.of(_listed(visit, registry, kind, state, search)),
        counts={each: len(versions) for each, versions in registry.stored.items()},
        names=registry.names,
        states=get_args(State),
        kind=kind,
        state=state,
    )


@routes.get("/contracts/waiting", Right.OVERSEE)
def waiting(visit: Here, paging: Paged) -> Response:
    registry = Registry(visit.reader)
    found = Paging(paging.page, _WAITING_A_PAGE).of(registry.waiting())
    return visit.page("contracts/waiting.html", waiting=found, names=registry.names)


@routes.get("/contracts/version", Right.OVERSEE)
def version(visit: Here, id: Id, kind: Which = None) -> Response:
    registry = Registry(visit.reader)
    found = registry.version(id, kind)
    return visit.page(
        "contracts/version.html",
        version=found,
        others=_comparable(registry, found),
        names=registry.names,
        cited=citations(visit.reader, id) if found["kind"] == "contracts" else None,
        **_origin(registry, found),
    )


@routes.get("/contracts/source", Right.OVERSEE)
def source(visit: Here, id: Id, kind: Which = None, table: bool = False) -> Response:
    toml, *tables = Registry(visit.reader).sources(id, kind)
    if table and not tables:
        raise NotFoundError(f"{id} was not read from a table")
    file = tables[0] if table else toml
    return download(file.content, file.name)


@routes.get("/contracts/compare", Right.OVERSEE)
def comparison(visit: Here, asked: Compared) -> Response:
    registry, problem = Registry(visit.reader), {}
    try:
        cents = _sample_cents(visit, asked.amount)
    except RefusedError as error:
        cents, text = None, sentence(visit.language.message(str(error)))
        problem = {"notice": Notice(text, is_error=True)}
    found = asked.made(registry, cents)
    return visit.page(
        "contracts/compare.html",
        status=400 if problem else 200,
        found=found,
        wrong_amount=asked.amount if problem else None,
        others=_comparable(registry, found["after"]),
        names=registry.names,
        **problem,
    )


@routes.get("/api/contracts", Right.OVERSEE)
def api_contract_versions(
    visit: Here,
    paging: Paged,
    kind: Kind = "contracts",
    state: State | None = None,
    q: Words = "",
) -> Row:
    """Versions of contracts, partners or policies, by id, and the newest of each first."""
    return paging.of(_listed(visit, Registry(visit.reader), kind, state, q))


@routes.get("/api/contracts/waiting", Right.OVERSEE)
def api_drafts_waiting(visit: Here, paging: Paged) -> Row:
    """Drafts and revocations that await approval. Those that change a bank account come first."""
    return paging.of(Registry(visit.reader).waiting())


@routes.get("/api/contracts/version", Right.OVERSEE)
def api_contract_version(visit: Here, id: Id, kind: Which = None) -> Row:
    """One version with its history and, for a draft, what approving it `needs` and `ends`."""
    return Registry(visit.reader).version(id, kind)


@routes.get("/api/contracts/source", Right.OVERSEE)
def api_contract_source(visit: Here, id: Id, kind: Which = None, table: bool = False) -> Response:
    """A version's TOML, or with `table` the CSV or XLSX behind it, if it still has its hash."""
    return source(visit, id, kind, table)


@routes.get("/api/contracts/compare", Right.OVERSEE)
def api_compare_versions(visit: Here, asked: Compared) -> Row:
    """Term by term, share by share, and each partner's part of an instalment of `amount`."""
    return asked.made(Registry(visit.reader), _sample_cents(visit, asked.amount))


def _listed(
    visit: Visit, registry: Registry, kind: Kind, state: str | None, search: str
) -> list[Row]:
    rows = [row for row in registry.versions(kind) if not state or row["state"] == state]
    if not search:
        return rows

    def words(value: object) -> str:
        if isinstance(value, dict | list):
            return " ".join(map(words, value.values() if isinstance(value, dict) else value))
        text = "" if isinstance(value, bool) else plain_text(value)
        return f"{text} {registry.names.get(text, '')}"

    texts = (
        {"row": row, "text": words([row[c] for c in ("id", "author", "approver", "terms")])}
        for row in rows
    )
    # A CNPJ is kept with no punctuation, and an account with no leading zeros.
    search = " ".join(map(_as_kept, search.split()))
    return [each["row"] for each in searched(texts, search, ["text"], visit.language)]


def _as_kept(word: str) -> str:
    with suppress(ValueError):
        return normalise_cnpj(word)
    with suppress(ValueError):
        return normalise_account(word) if word.count("/") == 2 else word
    return word


def _comparable(registry: Registry, version: Row) -> list[str]:
    """Its own history comes first."""
    sort = type(registry.find(version["id"], version["kind"])[1].terms)
    alike = (each.id for each in registry.stored[version["kind"]] if type(each.terms) is sort)
    ids = dict.fromkeys([*(each["id"] for each in version["history"]), *alike])
    return [each for each in ids if each != version["id"]]


def _origin(registry: Registry, version: Row) -> Row:
    try:
        files = registry.sources(version["id"], version["kind"])
    except RefusedError as error:
        return {"files": [], "damage": str(error), "checks": []}
    checks = []
    if version["author"] == AUTHOR.name or files[0].name.startswith(PROPOSED):
        checks = checks_in(files[0].content.decode(errors="replace"))
    about = version["kind"], version["subject"]
    own = [each["check"] for each in checks if (each["kind"], each["subject"]) == about]
    return {"files": [file.name for file in files], "damage": None, "checks": own}


def _sample_cents(visit: Visit, amount: str) -> int | None:
    if not amount.strip():
        return None
    try:
        language = None if visit.is_api else visit.language
        cents = parse_unsigned_amount(plain_amount(amount.strip(), language))
    except ValueError as error:
        raise RefusedError(str(error)) from None
    if not cents:
        raise RefusedError("a sample instalment must be above zero")
    return cents
