"""Signing in and out."""

from datetime import UTC, datetime

from fastapi import Response

from lastro.registry import sessions
from lastro.registry.access import Right, Role
from lastro.registry.accounts import list_accounts
from lastro.web.fields import Text
from lastro.web.routes import ANYONE, Routes
from lastro.web.visit import SESSION_COOKIE, Here, Visit

routes = Routes("accounts")


@routes.get("/sign-in", ANYONE)
def form(visit: Here, next: str = "/") -> Response:
    return _form(visit, next)


@routes.post("/sign-in", ANYONE)
def sign_in(visit: Here, name: Text = "", password: Text = "", next: Text = "/") -> Response:
    workspace, now = visit.site.accounts, datetime.now(UTC)
    try:
        account = sessions.check_password(workspace, name, password, visit.client, now)
    except sessions.ThrottledError as error:
        return _form(visit, next, name, str(error), 429)
    if account is None:
        return _form(visit, next, name, "the name or the password is wrong", 401)
    sessions.close_session(workspace, visit.secret)
    response = visit.redirect(
        "/statement" if account.role is Role.PARTNER and next == "/" else next
    )
    visit.set_cookie(response, SESSION_COOKIE, sessions.open_session(workspace, account, now))
    return response


@routes.post("/sign-out", Right.READ)
def sign_out(visit: Here) -> Response:
    sessions.close_session(visit.site.accounts, visit.secret)
    response = visit.redirect("/sign-in")
    response.delete_cookie(SESSION_COOKIE)
    return response


def _form(
    visit: Visit, next: str, name: str = "", error: str | None = None, status: int = 200
) -> Response:
    # Until there is a session, a cookie of no account's ties the form to this browser.
    visit.secret = visit.secret or sessions.new_secret()
    context = {"next": next, "name": name, "error": error}
    has_accounts = bool(list_accounts(visit.site.accounts))
    response = visit.page(
        "accounts/sign_in.html", status=status, has_accounts=has_accounts, **context
    )
    visit.set_cookie(response, SESSION_COOKIE, visit.secret)
    return response
