"""`lastro ledger`: the commands, in the order that its help lists them."""

from lastro.cli.ledger import imports, queries, setup
from lastro.cli.options import command_group

app = command_group("Import IPL files, and read balances and the quota.")
for _commands in (setup, imports, queries):
    app.add_typer(_commands.app)
