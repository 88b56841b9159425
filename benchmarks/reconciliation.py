"""`ingest` plus `run` against the floor, as whole processes, side by side in one run."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from shutil import rmtree

from benchmarks.events import CONTRACTS, write_events

MAX_RATIO, MAX_PEAK_MB, MAX_HELP_SECONDS = 8, 1500, 0.3
LASTRO = Path(sys.executable).with_name("lastro")
FLOOR = """
import sys, duckdb
duckdb.execute("copy (from read_json($1)) to $2 (format parquet)", sys.argv[1:])
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


def measure(*command: object) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"failed: {command}")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - started, usage.ru_maxrss * bytes_per_unit / 1e6)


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
    results = [
        ("ingest + run over the floor, median", statistics.median(ratios), MAX_RATIO),
        ("peak memory in MB, highest", max(peaks), MAX_PEAK_MB),
        ("lastro --help in seconds, median", statistics.median(helps), MAX_HELP_SECONDS),
    ]
    for label, value, target in results:
        print(f"{label}: {value:.2f} (at most {target}: {'met' if value <= target else 'MISSED'})")
    sys.exit(any(value > target for _, value, target in results))


if __name__ == "__main__":
    main()
