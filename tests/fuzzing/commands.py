"""Send a corpus through ingest, run and the ledger's import, since SQL parses some of it.

python -m tests.fuzzing.commands [--files N] [--folder FOLDER]
"""

import argparse
import random
import tempfile
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

from lastro import api, ledger
from lastro.core.errors import InputError, RefusedError
from tests.books import Books, contract
from tests.fuzzing import oracles, samples
from tests.fuzzing.mutations import mutated
from tests.fuzzing.targets import TARGETS
from tests.ledger.books import ACTOR
from tests.ledger.books import Books as Fund

FOLDER = Path(tempfile.gettempdir(), "lastro-fuzzing")
_AMOUNTS = (
    ("provider_events", "events", "amount"),
    ("bank_statements", "statement_lines", "amount"),
    ("orders", "orders", "amount"),
    ("links", "links", "amount"),
    ("compositions", "compositions", "amount"),
    ("invoices", "invoices", "total"),
)


def send(books, inputs):
    """`inputs` has each target's. Returns how many ended in each way."""
    outcomes = Counter()
    books.approve(contract(valid_from="2025-01-01", applies_to=[{"currency": "BRL"}]))
    files = [books.write(data, name) for name in samples.SOURCES for data in inputs[name]]
    files += [books.write(oracles.with_amount(data)[2], "amounts") for data in inputs["amounts"]]
    loads = api.ingest(books.workspace, files, options=api.LoadOptions(account=oracles.ACCOUNT))
    assert len(loads) == len(files)
    for file, load in zip(files, loads, strict=True):
        outcomes[f"ingest: {load.status}"] += 1
        if load.status == "landed":
            _, records = oracles.read_source(file.read_bytes())
            assert load.records == len(records), file
        if load.status != "resent":
            assert (books.workspace.root / load.source_file).read_bytes() == file.read_bytes()
    api.approve_schemas(books.workspace, api.Actor("approver"))
    books.run()  # Its checks stop it unless every record has a verdict, and every cent a place.
    outcomes["run: in quarantine"] = len(books.report("quarantine"))
    for bronze, silver, column in _AMOUNTS:
        zeros = f"""select bronze.{column} as text from bronze.{bronze} as bronze
            join silver.{silver} as silver using (record_id) where silver.{column} = 0"""
        for row in api.query(books.workspace, zeros).to_pylist():
            oracles.assert_says_zero(row["text"] or "")

    fund = Fund(books.workspace)
    fund.set_up()
    for data in inputs["ipl"]:
        upload = ledger.Upload("003AA_20260501.IPL", data)
        outcomes[f"ledger: {ledger.import_file(fund.ledger, upload, ACTOR).final_status}"] += 1
    for data in (*inputs["contracts"], *inputs["contract_tables"]):
        outcomes["contracts: sent"] += 1
        with suppress(InputError, RefusedError):
            api.import_contracts(books.workspace, books.write(data, "file"), api.Actor("author"))
            outcomes["contracts: drafted"] += 1
            api.approve_drafts(books.workspace, api.Actor("approver"))
            outcomes["contracts: approved"] += 1
    books.run()
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=30, help="of each target")
    parser.add_argument("--folder", type=Path, default=FOLDER)
    warnings.simplefilter("ignore", UserWarning)  # Each query says that the figures are partial.
    given, inputs = parser.parse_args(), {}
    for name in (*samples.SOURCES, "amounts", "ipl", "contracts", "contract_tables"):
        corpus = sorted((given.folder / name).iterdir())
        chosen = (seeded := random.Random(name)).sample(corpus, min(given.files, len(corpus)))
        inputs[name] = [file.read_bytes() for file in chosen]
        # Most of a corpus is refused before it reaches SQL, and what is nearly sound is not.
        inputs[name] += [mutated(seeded.choice(TARGETS[name].seeds), seeded) for _ in chosen]
    with (
        tempfile.TemporaryDirectory() as folder,
        api.Workspace.create(Path(folder, "workspace")) as workspace,
    ):
        outcomes = send(Books(workspace, Path(folder, "inbox")), inputs)
        print(*(f"{count:6,} {what}" for what, count in sorted(outcomes.items())), sep="\n")


if __name__ == "__main__":
    main()
