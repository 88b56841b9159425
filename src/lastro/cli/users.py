"""`lastro users` and `lastro tokens`: who may use the dashboard and the API."""

import sys
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lastro.cli.options import ActingAs, AsJson, command_group, open_workspace
from lastro.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    from lastro.registry.accounts import Account

users = command_group("Make and change the accounts that sign in to the dashboard.")
tokens = command_group("Make and revoke the tokens that programs use for the API.")

RoleName = Literal["admin", "director", "finance", "partner"]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The name to sign in with.")]
Companies = Annotated[
    list[str] | None,
    typer.Option(
        "--company",
        metavar="ID",
        help="A partner's id or a ledger company such as 0001/0001, the only ones that it sees. "
        "May be repeated.",
    ),
]
FromInput = Annotated[
    bool,
    typer.Option("--password-stdin", help="Read the password, instead of making one up."),
]


@users.command()
def add(
    context: typer.Context,
    name: Name,
    role: Annotated[RoleName, typer.Option(help="What it may see and do.")],
    companies: Companies = None,
    from_input: FromInput = False,
    user: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Make an account, and print its password once."""
    from lastro.registry.access import Role
    from lastro.registry.accounts import add_account
    from lastro.registry.audit import Actor

    workspace, actor, secret = open_workspace(context), Actor.declared(user), _password(from_input)
    account = add_account(workspace, actor, name, Role(role), companies or (), secret)
    _show(account, None if from_input else secret, as_json)


@users.command()
def change(
    context: typer.Context,
    name: Name,
    role: Annotated[RoleName | None, typer.Option(help="Its new role.")] = None,
    companies: Companies = None,
    all_companies: Annotated[bool, typer.Option("--all-companies", help="Lift the limit.")] = False,
    is_active: Annotated[
        bool | None, typer.Option("--enable/--disable", help="Disabling revokes its tokens.")
    ] = None,
    user: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Change an account's role or companies, or disable it."""
    from lastro.registry.access import Role
    from lastro.registry.accounts import change_account
    from lastro.registry.audit import Actor

    if companies and all_companies:
        raise typer.BadParameter("give either --company or --all-companies")
    account = change_account(
        open_workspace(context),
        Actor.declared(user),
        name,
        role=Role(role) if role else None,
        companies=[] if all_companies else companies or None,
        is_active=is_active,
    )
    _show(account, None, as_json)


@users.command()
def password(
    context: typer.Context,
    name: Name,
    from_input: FromInput = False,
    user: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Replace a password, ending its sessions and tokens."""
    from lastro.registry.accounts import set_password
    from lastro.registry.audit import Actor

    workspace, secret = open_workspace(context), _password(from_input)
    account = set_password(workspace, Actor.declared(user), name, secret)
    _show(account, None if from_input else secret, as_json)


@users.command("list")
def list_users(context: typer.Context, as_json: AsJson = False) -> None:
    """List the accounts."""
    from lastro.registry.accounts import list_accounts

    rows = [_row(account) for account in list_accounts(open_workspace(context))]
    if as_json:
        print_json(rows)
    else:
        rows = [row | {"companies": row["companies"] or "all"} for row in rows]
        print_table(rows, ["name", "role", "companies", "is_active"])


@tokens.command()
def create(
    context: typer.Context,
    account: Annotated[str, typer.Argument(metavar="ACCOUNT", help="Whose rights it has.")],
    label: Annotated[str, typer.Option(metavar="TEXT", help="What will use it.")],
    may_write: Annotated[bool, typer.Option("--write", help="Let it decide too.")] = False,
    days: Annotated[int, typer.Option(metavar="N", help="How long it lasts.")] = 90,
    user: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """Make a token that acts as an account, and print it once."""
    from lastro.registry.audit import Actor
    from lastro.registry.tokens import create_token

    workspace, actor = open_workspace(context), Actor.declared(user)
    token, secret = create_token(workspace, actor, account, label, may_write=may_write, days=days)
    if as_json:
        print_json(asdict(token) | {"token": secret})
    else:
        say(f"The token {token.id} of {token.account}, until {token.expires_at:%Y-%m-%d}:")
        say(f"  {secret}\nIt is not shown again.")


@tokens.command("list")
def list_(context: typer.Context, as_json: AsJson = False) -> None:
    """List the tokens of every account."""
    from lastro.registry.tokens import list_tokens

    found, now = list_tokens(open_workspace(context)), datetime.now(UTC)
    rows = [asdict(token) | {"state": token.state(now)} for token in found]
    if as_json:
        print_json(rows)
    else:
        print_table(rows, ["id", "account", "label", "may_write", "expires_at", "state"])


@tokens.command()
def revoke(
    context: typer.Context,
    token_id: Annotated[
        str, typer.Argument(metavar="ID", help="As `lastro tokens list` shows it.")
    ],
    user: ActingAs = None,
    as_json: AsJson = False,
) -> None:
    """End a token at once."""
    from lastro.registry.access import Asker
    from lastro.registry.audit import Actor
    from lastro.registry.tokens import revoke_token

    revoke_token(open_workspace(context), Asker.owner(Actor.declared(user)), token_id)
    if as_json:
        print_json({"id": token_id, "state": "revoked"})
    else:
        say(f"Revoked {token_id}.")


def _password(from_input: bool) -> str:
    from lastro.registry.accounts import new_password

    if not from_input:
        return new_password()
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def _row(account: "Account") -> dict[str, object]:
    return {name: value for name, value in asdict(account).items() if name != "seen"}


def _show(account: "Account", secret: str | None, as_json: bool) -> None:
    if as_json:
        print_json(_row(account) | {"password": secret})
        return
    sees = ", ".join(account.companies or ["every company"])
    say(f"{account.name}: {account.role}, {f'sees {sees}' if account.is_active else 'disabled'}.")
    if secret:
        say(f"Its password, which is not shown again: {secret}")
