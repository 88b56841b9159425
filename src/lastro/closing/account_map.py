"""What `[posting]` in `lastro.toml` says: whose books a month goes to, and into which accounts."""

from collections.abc import Mapping
from dataclasses import dataclass

from lastro.core.errors import InputError, RefusedError
from lastro.formats.toml_file import Section
from lastro.store.settings import POSTING_EXAMPLE

ROLES = (
    *("receivable", "revenue", "fees", "tax_withheld", "provision", "provision_liability"),
    *("bank", "suspense", "rounding", "payable", "provider_balance", "diverted"),
    "paid_per_provider",
)
_IN_PLACE_OF = {"rounding": "fees"}


@dataclass(frozen=True)
class AccountMap:
    """`company` keeps a payable for every partner. `partners` are the tables of each."""

    section: Section
    company: str | None
    partners: Mapping[str, Section]

    @property
    def books(self) -> dict[str, str]:
        """The fund or company of each partner that has books here."""
        named = {partner: own.get("books", str) for partner, own in self.partners.items()}
        return {partner: books for partner, books in named.items() if books}

    def account(self, role: str, partner: str, owner: str | None) -> tuple[Section, str, str]:
        """For a partner's row in the owner's books: the table and key that set it, and its code."""
        # Another partner's table describes that partner's own chart, if it has one.
        is_its_chart = role == "payable" or partner not in self.books
        tables = [self.partners.get(partner) if is_its_chart else None]
        tables += [self.partners.get(owner or ""), self.section.section("accounts")]
        for key in (role, _IN_PLACE_OF.get(role, role)):
            for table in tables:
                if table and (code := table.get(key, str)):
                    return table, key, code.replace("{partner}", partner)
        raise self.error("accounts", f"an account for {role} is missing from [posting.accounts]")

    def history(self, owner: str | None) -> tuple[Section, str]:
        for table in (self.partners.get(owner or ""), self.section):
            if table and (code := table.get("history", str)):
                return table, code
        raise self.error(None, 'history is missing: give the code of one, such as "0001"')

    def error(self, key: str | None, cause: str) -> InputError:
        return self.section.error(key, cause)


def parse_account_map(section: Section | None) -> AccountMap:
    if section is None or not section.values:
        raise RefusedError(
            "lastro.toml does not say where to post. Add this to it, with the codes of a company "
            "that `lastro ledger setup` has made (`lastro demo` leaves a sample of both in "
            f"ledger/company):\n\n{POSTING_EXAMPLE}"
        )
    section.allow_only(["company", "history", "accounts", "partners"])
    section.section("accounts").allow_only(ROLES)
    listed = section.section("partners")
    partners = {partner: listed.section(partner) for partner in listed.values}
    for own in partners.values():
        own.allow_only(["books", "history", *ROLES])
    found = AccountMap(section, section.get("company", str), partners)
    if not (found.company or found.books):
        advice = 'give company = "0001/0001", or books = "0001/0001" under [posting.partners.ID]'
        raise section.error(None, f"[posting] names no books: {advice}")
    return found
