"""One's own password and tokens, and everyone's accounts for an admin."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated

from fastapi import Form, Response

from lastro.core.errors import RefusedError
from lastro.evidence.scoped.reader import Row
from lastro.registry import accounts, sessions, tokens
from lastro.registry.access import Right, Role
from lastro.web.fields import Flag, Text
from lastro.web.routes import Routes
from lastro.web.visit import SESSION_COOKIE, Here, Visit

routes = Routes("accounts")


@routes.get("/account", Right.READ)
def own(visit: Here) -> Response:
    return _own_page(visit)


@routes.post("/account/password", Right.READ)
def change_password(
    visit: Here, password: Text, new_password: Text, same_password: Text
) -> Response:
    workspace, name, now = visit.site.accounts, visit.asker.name, datetime.now(UTC)
    if new_password != same_password:
        raise RefusedError("the new password was not typed the same way twice")
    if not (account := sessions.check_password(workspace, name, password, visit.client, now)):
        raise RefusedError("the current password is wrong")
    account = accounts.set_password(workspace, visit.actor, name, new_password, seen=account.seen)
    visit.secret = sessions.open_session(workspace, account, now)
    response = visit.redirect("/account", visit.say("Your password has changed."))
    visit.set_cookie(response, SESSION_COOKIE, visit.secret)
    return response


@routes.post("/account/tokens", Right.READ)
def create_token(
    visit: Here,
    label: Text,
    days: Annotated[int, Form()] = tokens.USUAL_DAYS,
    may_write: Flag = False,
) -> Response:
    workspace, name = visit.site.accounts, visit.asker.name
    _, secret = tokens.create_token(
        workspace, visit.actor, name, label, may_write=may_write, days=days
    )
    return _own_page(visit, secret)


@routes.post("/account/tokens/revoke", Right.READ)
def revoke_token(visit: Here, id: Text, next: Text = "/account") -> Response:
    tokens.revoke_token(visit.site.accounts, visit.asker, id)
    return visit.redirect(next, visit.say("The token no longer works."))


@routes.get("/accounts", Right.ADMINISTER)
def everyone(visit: Here) -> Response:
    return _everyone_page(visit)


@routes.post("/accounts", Right.ADMINISTER)
def add(visit: Here, name: Text, role: Annotated[Role, Form()], companies: Text = "") -> Response:
    workspace, password = visit.site.accounts, accounts.new_password()
    own = accounts.companies_typed(workspace, companies)
    account = accounts.add_account(workspace, visit.actor, name, role, own, password)
    return _everyone_page(visit, (account.name, password))


@routes.post("/accounts/change", Right.ADMINISTER)
def change(
    visit: Here,
    name: Text,
    seen: Text,
    role: Annotated[Role, Form()],
    companies: Text = "",
    is_active: Flag = False,
) -> Response:
    accounts.change_account(
        visit.site.accounts,
        visit.actor,
        name,
        role=role,
        companies=accounts.companies_typed(visit.site.accounts, companies),
        is_active=is_active,
        seen=seen,
    )
    return visit.redirect("/accounts", visit.say("The account has changed."))


@routes.post("/accounts/password", Right.ADMINISTER)
def reset_password(visit: Here, name: Text, seen: Text) -> Response:
    if visit.actor.is_named(accounts.account_name(name)):
        raise RefusedError("change your own password on your account's page")
    password = accounts.new_password()
    accounts.set_password(visit.site.accounts, visit.actor, name, password, seen=seen)
    return _everyone_page(visit, (name, password))


@routes.get("/api/me", Right.READ)
def api_me(visit: Here) -> Row:
    """The account that the token acts as. `companies` is null if it sees them all."""
    asker = visit.asker
    rights = [right for right in Right if asker.may(right)]
    return {"name": asker.name, "role": asker.role, "companies": asker.companies, "rights": rights}


def _tokens(visit: Visit, account: str | None) -> list[Row]:
    found, now = tokens.list_tokens(visit.site.accounts, account), datetime.now(UTC)
    return [asdict(token) | {"state": token.state(now)} for token in reversed(found)]


def _own_page(visit: Visit, secret: str | None = None) -> Response:
    return visit.page("accounts/own.html", tokens=_tokens(visit, visit.asker.name), secret=secret)


def _everyone_page(visit: Visit, sign_in: tuple[str, str] | None = None) -> Response:
    found = [asdict(account) for account in accounts.list_accounts(visit.site.accounts)]
    context = {"accounts": found, "roles": list(Role), "sign_in": sign_in}
    return visit.page("accounts/everyone.html", status=200, tokens=_tokens(visit, None), **context)
