"""`ingest` plus `run` against the floor, as whole processes, side by side in one run."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from shutil import rmtree

from benchmarks.events import CONTRACTS, write_events
from benchmarks.processes import LASTRO, Cost, judge, measure

MAX_RATIO, MAX_PEAK_MB, MAX_HELP_SECONDS = 8, 1500, 0.3
FLOOR = """
import sys, duckdb
duckdb.execute("copy (from read_json($1)) to $2 (format parquet)", sys.argv[1:])
"""


def lastro_costs(folder: Path, events: Path, count: int) -> tuple[Cost, Cost]:
    workspace, contracts = folder / "workspace", folder / "contracts.toml"
    rmtree(workspace, ignore_errors=True)
    contracts.write_text(CONTRACTS)
    lastro = [LASTRO, "-w", workspace]
    measure(LASTRO, "init", workspace)
    measure(*lastro, "contracts", "import", contracts, "--as", "author")
    measure(*lastro, "contracts", "approve", "--all", "--as", "approver")
    costs = measure(*lastro, "ingest", events), measure(*lastro, "run")
    summary = json.loads(subprocess.check_output([*lastro, "report", "summary", "--json"]))
    if (summary["received"], summary["rejected"]) != (count, 0):
        raise SystemExit(f"the run did not take every event: {summary}")
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    ratios, peaks = [], []
    with tempfile.TemporaryDirectory() as name:
        folder, events = Path(name), Path(name, "events.jsonl")
        write_events(events, arguments.events)
        print(f"{arguments.events:,} events, {events.stat().st_size / 1e6:.0f} MB")
        for _ in range(arguments.rounds):
            floor = measure(sys.executable, "-c", FLOOR, events, folder / "floor.parquet")
            ingest, run = lastro_costs(folder, events, arguments.events)
            ratios.append((ingest.seconds + run.seconds) / floor.seconds)
            peaks.append(max(ingest.peak_mb, run.peak_mb))
            print(
                f"  floor {floor.seconds:.2f} s, ingest {ingest.seconds:.2f} s, "
                f"run {run.seconds:.2f} s: {ratios[-1]:.1f} times, {peaks[-1]:.0f} MB"
            )
    helps = [measure(LASTRO, "--help").seconds for _ in range(arguments.rounds)]
    judge(
        ("ingest + run over the floor, median", statistics.median(ratios), MAX_RATIO),
        ("peak memory in MB, highest", max(peaks), MAX_PEAK_MB),
        ("lastro --help in seconds, median", statistics.median(helps), MAX_HELP_SECONDS),
    )


if __name__ == "__main__":
    main()
