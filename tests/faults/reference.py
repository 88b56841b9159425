"""The story with no fault: what each step leaves, and where it writes. Faults are held to it."""

import json
from dataclasses import dataclass

from tests.faults.picture import LOOK
from tests.faults.processes import Process, drive


@dataclass(frozen=True)
class Outcome:
    """`saved` is what the world needs to be put back as the command left it."""

    status: int
    picture: dict
    points: list
    saved: object


class Reference:
    """Each outcome is worked out when it is first asked for, which changes the world."""

    def __init__(self, launcher, world, story):
        self.launcher, self.world, self.story = launcher, world, story
        world.begin(story.settings)
        untouched = world.save()  # Even to look at it would make its database.
        self._outcomes = {(-1,): Outcome(0, self.look(), [], untouched)}

    def before(self, number):
        return self.after(number - 1)

    def after(self, number, *then):
        """The outcome of that step, and `then` of these commands in turn."""
        key = (number, *map(tuple, then))
        if key not in self._outcomes:
            start = self.after(number, *then[:-1]) if then else self.before(number)
            arguments = then[-1] if then else self.arguments(number)
            self.world.put_back(start.saved)
            process, saved = self.perform(arguments), self.world.save()
            assert "Traceback" not in process.err, process
            self._outcomes[key] = Outcome(process.status, self.look(), process.points, saved)
            if not then:
                assert process.status == (self.story.steps[number].name == "import in part"), (
                    process
                )
            if key == (len(self.story.steps) - 1,):
                self.story.check_against_the_models(self._outcomes[key].picture)
        return self._outcomes[key]

    def arguments(self, number):
        arguments = self.story.steps[number].arguments
        return arguments(self.before(number).picture) if callable(arguments) else arguments

    def start(self, arguments, *on_call):
        return Process(self.launcher, self.world, arguments, *on_call)

    def perform(self, arguments, *on_call):
        drive(process := self.start(arguments, *on_call))
        return process

    def look(self):
        return picture_from(self.perform([LOOK]))


def picture_from(reader):
    assert reader.status == 0, reader
    picture = json.loads(reader.out)
    assert picture["problems"] == [], picture["problems"]
    return picture
