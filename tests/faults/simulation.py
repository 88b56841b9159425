"""Fault schedules. A seed names a story, one of its steps, and what befalls that step."""

import random
import shutil
from collections import defaultdict
from contextlib import closing, contextmanager
from typing import NamedTuple

from tests.faults.expectations import require_a_clear_end, require_between, require_one_of
from tests.faults.injection import Fault, faults_at, site_of
from tests.faults.picture import LOOK, RESTORED
from tests.faults.processes import GO, HOLD, KILL, KILLED, drive
from tests.faults.reference import Reference, picture_from
from tests.faults.story import Story

STORM = 99
RUN = ["run"]

_RIVALS = ("itself", "a run", "a reader", "a backup", "the next step")
_MOST_FAULTS_IN_A_ROW = 2


class Seed(NamedTuple):
    """As one number, 1204007 is schedule 7 of step 4 in story 12."""

    story: int
    step: int
    schedule: int

    @classmethod
    def of(cls, number):
        return cls(number // 100_000, number // 1000 % 100, number % 1000)

    def __int__(self):
        return self.story * 100_000 + self.step * 1000 + self.schedule


class Schedule(NamedTuple):
    """With a `rival`, the step stops at the point while that runs, and then meets its fault."""

    fault: str | None
    points: list
    rival: str | None = None


class Simulation:
    def __init__(self, reference):
        self._reference, self._world = reference, reference.world
        self.steps = reference.story.steps
        self.log = []

    def schedules(self, number):
        """Every fault at every site where the step writes, and every rival."""
        points, sites = self._reference.after(number).points, defaultdict(list)
        for point in sorted(points):
            sites[site_of(point)].append(point)
        found = [
            Schedule(kind, own)
            for _, own in sorted(sites.items())
            for kind in faults_at(own[0], self._world)
        ]
        endings = [None, "kill", *["restart"] * (self._world.name == "postgres")]
        meetings = [
            Schedule(ending, sorted(points), rival)
            for rival in _RIVALS
            for ending in endings
            if self._arguments_of(rival, number)
        ]
        return meetings + found

    def play(self, seed):
        """Returns whether the fault struck: threads may take a command past its point."""
        self.log, rng = [], random.Random(f"{self._world.name} {int(seed)}")
        try:
            if seed.step == STORM:
                return self._storm(rng)
            schedules = self.schedules(seed.step)
            fault, points, rival = schedules[seed.schedule % len(schedules)]
            if rival:
                return self._meet(seed.step, rng.choice(points), rival, fault)
            return self._strike(seed.step, rng.choice(points), fault)
        except AssertionError as failure:
            failure.add_note("\n".join(self.log))
            failure.add_note(f"python -m tests.faults {self._world.name} --seed {int(seed)}")
            raise

    def _strike(self, number, point, kind):
        reference, arguments = self._reference, self._reference.arguments(number)
        before, after = reference.before(number), reference.after(number)
        again = reference.after(number, arguments)
        self._world.put_back(before.saved)
        has_struck, is_done = self._perform_under(number, point, kind)

        # Its user cannot know how far it got, and so gives the same command again.
        retry, picture = reference.perform(arguments), reference.look()
        self.log.append(f"then {retry}")
        require_a_clear_end(retry)
        right = [after, again] if is_done else [after]
        require_one_of(picture, *(each.picture for each in right))
        assert any((retry.status, picture) == (each.status, each.picture) for each in right), retry
        return has_struck

    def _perform_under(self, number, point, kind):
        """Returns whether the fault struck, and whether the step was done all the same."""
        reference = self._reference
        before, after = reference.before(number), reference.after(number)
        self.log.append(f"{self.steps[number].name}: {kind} at {point}")
        with Fault(kind, point, self._world) as fault:
            process = reference.perform(reference.arguments(number), fault)
        self.log.append(str(process))
        require_a_clear_end(process)
        picture = reference.look()
        require_between(picture, before.picture, after.picture)
        if process.status == 0:  # What was acknowledged is all there.
            require_one_of(picture, after.picture)
        return fault.has_struck, picture == after.picture

    def _storm(self, rng):
        """The whole story, each step on what the faults of the earlier ones left behind."""
        reference, last = self._reference, len(self.steps) - 1
        plans = [[each for each in self.schedules(n) if not each.rival] for n in range(last + 1)]
        self._world.put_back(reference.before(0).saved)
        for number, plan in enumerate(plans):
            for fault, points, _ in rng.sample(plan, min(len(plan), _MOST_FAULTS_IN_A_ROW)):
                if self._perform_under(number, rng.choice(points), fault)[1]:
                    break
            else:
                self.log.append(f"then {reference.perform(reference.arguments(number))}")
        require_one_of(picture := reference.look(), reference.after(last).picture)
        reference.story.check_against_the_models(picture)
        return True

    def _meet(self, number, point, rival, ending):
        reference, own = self._reference, self._reference.arguments(number)
        theirs = self._arguments_of(rival, number)
        before, after = reference.before(number), reference.after(number)
        outcomes = [reference.after(number + (rival == "the next step"), RUN)]
        outcomes += [reference.after(number, own, RUN)] if rival == "itself" else []
        self._world.put_back(before.saved)

        self.log.append(f"{self.steps[number].name}: at {point}, {rival}, and {ending or 'on'}")
        held = reference.start(own, lambda each: HOLD if each == point else GO)
        drive(held)
        if (has_met := held.is_held) and ending == "restart":
            with self._world.away():
                pass
        drive(other := reference.start(theirs), until_waiting=True)
        if has_met:
            held.answer(KILL if ending == "kill" else GO)
        drive(held, other)
        self.log += [str(held), str(other) if rival != "a reader" else ""]
        for process in (held, other):
            require_a_clear_end(process)

        if rival == "a reader":
            require_between(picture_from(other), before.picture, after.picture)
        elif rival == "a backup":
            require_between(self._restored(other), *map(_own, (before.picture, after.picture)))
        elif rival != "itself":
            assert other.status == self._status_of(rival, number), other
        if not (_ended_as(after, held) or (rival == "itself" and _ended_as(after, other))):
            assert held.status == KILLED or ending == "restart", held
            done = [after, reference.after(number, own)] if rival == "itself" else [after]
            if reference.look() not in [each.picture for each in done]:
                self.log.append(f"then {reference.perform(own)}")
        assert reference.perform(RUN).status == 0
        require_one_of(reference.look(), *(each.picture for each in outcomes))
        return has_met

    def _arguments_of(self, rival, number):
        """None where the rival makes no sense beside that step."""
        step = self.steps[number]
        is_copying = step.name in ("backup", "restore")
        has_restored = step.name == "restore a load"  # A rival's backup would have no place to go.
        match rival:
            case "itself" if step.name != "restore":
                return self._reference.arguments(number)
            case "a run" if not is_copying:
                return RUN
            case "a reader":
                return [LOOK]
            case "a backup" if not (is_copying or has_restored):
                return ["backup", self._world.disk / "beside.zip"]
            case "the next step" if step.commutes:
                return self._reference.arguments(number + 1)
        return None

    def _status_of(self, rival, number):
        return self._reference.after(number + 1).status if rival == "the next step" else 0

    def _restored(self, backup):
        assert backup.status == 0, backup
        folder = self._world.disk / RESTORED
        restoring = self._reference.perform(["restore", backup.arguments[1], folder])
        assert restoring.status == 0, restoring
        picture = self._reference.look()["restored"]
        shutil.rmtree(folder)
        assert picture["problems"] == [], picture["problems"]
        return picture


def _ended_as(outcome, process):
    """An import that takes only some lines exits with 1, as does one that loses its database."""
    return process.status == outcome.status and "Error: the database" not in process.err


def _own(picture):
    return {name: part for name, part in picture.items() if name not in ("backup", "restored")}


@contextmanager
def simulation_of(launcher, world, story_seed):
    story = Story(story_seed, world.folder / "files", world.disk)
    with closing(story.provider):
        yield Simulation(Reference(launcher, world, story))
