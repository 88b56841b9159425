"""Fuzz the parsers with atheris: `python -m tests.fuzzing.run [--seconds N] [target...]`.

Each target's corpus, log and failing inputs are kept under `--folder`.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.fuzzing.mutations import mutated

FOLDER = Path(tempfile.gettempdir(), "lastro-fuzzing")
_BOUNDS = ("-timeout=10", "-rss_limit_mb=1024", "-max_len=8192", "-print_final_stats=1")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="target")
    parser.add_argument("--seconds", type=int, default=30, help="for each target")
    parser.add_argument("--folder", type=Path, default=FOLDER)
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.here:
        return _fuzz_here(*given.targets, given.seconds, given.folder)

    from tests.fuzzing.targets import TARGETS

    if unknown := set(given.targets) - TARGETS.keys():
        parser.error(f"{min(unknown)} is not one of {', '.join(TARGETS)}")
    passed = [_fuzz(name, given.seconds, given.folder) for name in given.targets or TARGETS]
    return int(not all(passed))


def _fuzz(name, seconds, folder):
    """In a process of its own, since libFuzzer never returns."""
    (folder / name).mkdir(parents=True, exist_ok=True)
    options = ["--here", "--seconds", str(seconds), "--folder", str(folder), name]
    log = folder / f"{name}.log"
    with log.open("w") as file:
        command = [sys.executable, "-m", __spec__.name, *options]
        status = subprocess.run(command, stdout=file, stderr=file).returncode
    runs = re.search(r"number_of_executed_units: (\d+)", log.read_text(errors="replace"))
    outcome = f"FAILED: see {log}" if status else "ok"
    print(f"{name:16} {int(runs[1]) if runs else 0:>9,} inputs  {outcome}", flush=True)
    return not status


def _fuzz_here(name, seconds, folder):
    import atheris

    with atheris.instrument_imports(include=["lastro"]):
        from tests.fuzzing.targets import TARGETS

    def mutate(data, most_bytes, seed):
        if seed % 2:
            return atheris.Mutate(data, most_bytes)
        return mutated(data, random.Random(seed))[:most_bytes]

    for number, seed in enumerate(TARGETS[name].seeds):
        (folder / name / f"seed-{number}").write_bytes(seed)
    options = [f"-max_total_time={seconds}", f"-artifact_prefix={folder / name}-", *_BOUNDS]
    atheris.Setup([name, *options, str(folder / name)], TARGETS[name], custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    sys.exit(main())
