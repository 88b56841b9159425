"""`lastro ledger`: the commands, in the order that its help lists them."""

from lastro.cli import ledger_imports, ledger_queries, ledger_setup
from lastro.cli.options import command_group

app = command_group("A fund's books: import IPL files, and read balances and the quota.")
for _commands in (ledger_setup, ledger_imports, ledger_queries):
    app.add_typer(_commands.app)
