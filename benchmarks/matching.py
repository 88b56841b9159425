"""Matching bank lines against the time to read them, as whole processes, at two sizes."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from shutil import copytree, rmtree

import duckdb

from benchmarks.processes import LASTRO, judge, measure

MAX_RATIO, MAX_GROWTH = 30, 12
PARTNERS = 200
FLOOR = """
import sys, duckdb
duckdb.execute("copy (from read_csv($1)) to $2 (format parquet)", sys.argv[1:])
"""
CONTRACT = """
[[partners]]
id = "P{0}"
accounts = ["341/1/{0}"]
[[contracts]]
id = "K{0}"
valid_from = 2010-01-01
reference_date = "event"
provision_rate = "6%"
shares = [{{ partner = "P{0}", share = "100%" }}]
"""
RULE = '[[payers]]\nprovider = "psp"\nwording = "PAGAR.ME"\n'

# A day of a partner has five lines and five batches. One line names its batch, one equals another,
# one pays two, and the last two pay the fifth in halves.
_DAYS = f"""
create table days as
select
    n, n % {PARTNERS} + 1 as partner, 1000 + n * 7919 % 49999 as cents,
    date '2020-01-06' + (n // {PARTNERS} // 5 * 7 + n // {PARTNERS} % 5)::int as day
from range($count // 5) as numbers(n)
"""
_EVENTS = """
select
    'psp' as provider, printf('X%d-%d', n, part) as payment_id, 'settlement' as type,
    'K' || partner as contract_id, day as event_date, 'BRL' as currency, '0.00' as fee,
    printf('B%07d-%d', n, part) as settlement_batch, ((cents * 2 + part * 2) * 0.01)::text as amount
from days, range(5) as parts(part)
"""
_LINES = """
select
    '341/1/' || partner as account, day as date,
    ([2, 2, 4, 1, 1][part + 1] * cents + [0, 2, 10, 4, 4][part + 1]) * 0.01 as amount,
    'BRL' as currency,
    if(part = 0, printf('REPASSE B%07d-0', n), printf('TED %d PAGAR.ME SA', n * 5 + part))
        as description,
    printf('%09d', n * 5 + part) as reference
from days, range(5) as parts(part)
"""


def prepare(folder: Path, count: int) -> None:
    """A workspace whose batches are published, and whose statement is ingested and not yet run."""
    folder.mkdir()
    events, lines, terms = folder / "events.jsonl", folder / "lines.csv", folder / "terms.toml"
    with duckdb.connect() as engine:
        engine.execute(_DAYS, {"count": count})
        engine.execute(f"copy ({_EVENTS}) to $1 (format json)", [str(events)])
        engine.execute(f"copy ({_LINES}) to $1 (format csv)", [str(lines)])
    terms.write_text(RULE + "".join(CONTRACT.format(n + 1) for n in range(PARTNERS)))
    lastro = [LASTRO, "-w", folder / "ready"]
    measure(LASTRO, "init", folder / "ready")
    measure(*lastro, "contracts", "import", terms, "--as", "author")
    measure(*lastro, "contracts", "approve", "--all", "--as", "approver")
    measure(*lastro, "ingest", events)
    measure(*lastro, "run")
    print(f"{count:,} lines: ingest {measure(*lastro, 'ingest', lines).seconds:.2f} s")


def matching_seconds(folder: Path) -> float:
    rmtree(folder / "workspace", ignore_errors=True)
    lastro = [LASTRO, "-w", copytree(folder / "ready", folder / "workspace")]
    seconds = measure(*lastro, "run").seconds
    summary = json.loads(subprocess.check_output([*lastro, "report", "summary", "--json"]))
    if (summary["confirmed"], summary["difference"]) != (summary["expected"], "0.00"):
        raise SystemExit(f"not every line was matched: {summary}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=300_000)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    ratios, growths = [], []
    with tempfile.TemporaryDirectory() as name:
        small, large = Path(name, "small"), Path(name, "large")
        prepare(small, arguments.lines // 10)
        prepare(large, arguments.lines)
        for _ in range(arguments.rounds):
            floor = measure(sys.executable, "-c", FLOOR, large / "lines.csv", large / "floor")
            tenth, whole = matching_seconds(small), matching_seconds(large)
            ratios.append(whole / floor.seconds)
            growths.append(whole / tenth)
            print(f"  floor {floor.seconds:.2f} s, run {whole:.2f} s, of a tenth {tenth:.2f} s")
    judge(
        ("matching over the floor, median", statistics.median(ratios), MAX_RATIO),
        ("ten times the lines, median", statistics.median(growths), MAX_GROWTH),
    )


if __name__ == "__main__":
    main()
