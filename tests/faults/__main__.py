"""Plays every fault schedule of a story, or the one that a failure named."""

import argparse
import signal
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests.faults.processes import Launcher
from tests.faults.simulation import STORM, Seed, simulation_of
from tests.faults.worlds import Laptop, OnPostgres, OnS3
from tests.servers import MotoServer, PostgresServer

_WORLDS = {
    "laptop": (Laptop, None),
    "postgres": (OnPostgres, PostgresServer),
    "s3": (OnS3, MotoServer),
}


def main():
    parser = argparse.ArgumentParser("python -m tests.faults", description=__doc__)
    parser.add_argument("world", choices=_WORLDS)
    parser.add_argument("--seed", type=int, nargs="+", help="play only these, of one story")
    parser.add_argument("--story", type=int, default=0)
    parser.add_argument("--steps", type=int, nargs="+", help="default: all")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="play one in N")
    parser.add_argument("--meetings", type=int, default=1, help="points to try each rival at")
    parser.add_argument("--only-meetings", action="store_true")
    parser.add_argument("--storms", type=int, default=3, help="times to strike every step in turn")
    options = parser.parse_args()
    seeds = [Seed.of(number) for number in options.seed or ()]
    story, (kind, server) = seeds[0].story if seeds else options.story, _WORLDS[options.world]

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that its servers stop too.
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        world = kind(folder, stack.enter_context(server())) if server else kind(folder)
        launcher = stack.enter_context(Launcher(folder))
        simulation = stack.enter_context(simulation_of(launcher, world, story))
        counts = Counter()
        for seed in seeds or _every_seed(simulation, options):
            counts[outcome := _play(simulation, seed)] += 1
            print(int(seed), outcome, simulation.log[0], flush=True)
            if seeds and outcome != "failed":
                print(*simulation.log[1:], sep="\n")
    print(", ".join(f"{count:,} {outcome}" for outcome, count in counts.items()))
    return "failed" in counts


def _every_seed(simulation, options):
    for step in options.steps or range(len(simulation.steps)):
        schedules = simulation.schedules(step)
        numbers = [
            number + turn * len(schedules)
            for number, each in enumerate(schedules)
            for turn in range(options.meetings if each.rival else not options.only_meetings)
        ]
        chosen = numbers[step % options.every :: options.every]
        yield from (Seed(options.story, step, number) for number in chosen if number < 1000)
    yield from (Seed(options.story, STORM, number) for number in range(options.storms))


def _play(simulation, seed):
    try:
        return "passed" if simulation.play(seed) else "missed their point"
    except AssertionError as failure:
        print(failure, *failure.__notes__, sep="\n")
        return "failed"


if __name__ == "__main__":
    raise SystemExit(main())
