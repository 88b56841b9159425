"""Fuzz the parsers with atheris: `python -m tests.fuzzing.run [--seconds N] [target...]`.

Each target's corpus, log and failing inputs are kept under `--folder`.
"""

import argparse
import os
import random
import re
import sys
import tempfile
from pathlib import Path

import atheris

from tests.fuzzing.mutations import mutated

FOLDER = Path(tempfile.gettempdir(), "lastro-fuzzing")
_BOUNDS = ("-timeout=10", "-rss_limit_mb=1024", "-max_len=8192", "-print_final_stats=1")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="target")
    parser.add_argument("--seconds", type=int, default=30, help="for each target")
    parser.add_argument("--folder", type=Path, default=FOLDER)
    given = parser.parse_args()

    with atheris.instrument_imports(include=["lastro"]):
        from tests.fuzzing.targets import TARGETS

    if unknown := set(given.targets) - TARGETS.keys():
        parser.error(f"{min(unknown)} is not one of {', '.join(TARGETS)}")
    passed = [
        _passes(TARGETS[name], given.folder / name, given.seconds)
        for name in given.targets or TARGETS
    ]
    return int(not all(passed))


def _passes(target, corpus, seconds):
    """In a process of its own, since libFuzzer never returns."""
    corpus.mkdir(parents=True, exist_ok=True)
    log = corpus.with_suffix(".log")
    if not (child := os.fork()):
        with log.open("w") as file:
            os.dup2(file.fileno(), sys.stdout.fileno())
            os.dup2(file.fileno(), sys.stderr.fileno())
        _fuzz(target, corpus, seconds)
    _, status, usage = os.wait4(child, 0)
    runs = re.search(r"number_of_executed_units: (\d+)", log.read_text(errors="replace"))
    spent = f"{int(runs[1]) if runs else 0:>9,} inputs {usage.ru_utime + usage.ru_stime:>4.0f} s"
    print(f"{corpus.name:16} {spent}  {f'FAILED: see {log}' if status else 'ok'}", flush=True)
    return not status


def _fuzz(target, corpus, seconds):
    seeds = target.seeds

    def mutate(data, most_bytes, seed):
        seeded = random.Random(seed)
        if seed % 3 == 0:
            return atheris.Mutate(data, most_bytes)
        # A corpus drifts towards what is refused at once, so a third start from a sound sample.
        return mutated(data if seed % 3 == 1 else seeded.choice(seeds), seeded)[:most_bytes]

    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    options = [f"-max_total_time={seconds}", f"-artifact_prefix={corpus}-", *_BOUNDS]
    atheris.Setup([corpus.name, *options, str(corpus)], target, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    sys.exit(main())
