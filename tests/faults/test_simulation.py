"""A few schedules of each kind. `make faults` plays them all."""

import re

import pytest

from tests.faults.processes import Launcher
from tests.faults.simulation import STORM, Seed, simulation_of
from tests.faults.worlds import Laptop, OnPostgres, OnS3

pytestmark = pytest.mark.xdist_group("faults")

STORY = 0


@pytest.fixture(scope="module")
def launcher(tmp_path_factory):
    with Launcher(tmp_path_factory.mktemp("launcher")) as launcher:
        yield launcher


def play(simulation, step, fault, site=None, rival=None):
    """The first schedule that fits. A failure names its seed."""
    number = [each.name for each in simulation.steps].index(step)
    schedules = simulation.schedules(number)
    first = next(
        index
        for index, each in enumerate(schedules)
        if (each.fault, each.rival) == (fault, rival)
        and (site is None or site in "{} {}".format(*each.points[0]))
    )
    # Threads may take a run past the chosen call. The same schedule comes round with another.
    seeds = (Seed(STORY, number, first + turn * len(schedules)) for turn in range(3))
    assert any(map(simulation.play, seeds)), "the fault never struck"


@pytest.fixture(scope="module")
def laptop(launcher, tmp_path_factory):
    with simulation_of(launcher, Laptop(tmp_path_factory.mktemp("laptop")), STORY) as simulation:
        yield simulation


def test_a_story_struck_at_every_step_ends_as_the_models_predict(laptop):
    assert laptop.play(Seed(STORY, STORM, 0))


@pytest.mark.parametrize(
    ("step", "fault", "site"),
    [
        ("draft", "full disk", "write books/lastro.db-journal"),
        ("draft a table", "kill", "terms.csv"),
        ("second run", "full disk", "_delta_log"),
        ("second run", "kill", "write books/lastro.db-wal"),
        ("withdraw", "kill", "_delta_log"),
    ],
)
def test_a_command_recovers_unaided(laptop, step, fault, site):
    play(laptop, step, fault, site)


@pytest.mark.parametrize(
    ("step", "rival", "fault"),
    [
        ("second run", "itself", "kill"),
        ("second run", "a reader", None),
        ("ingest late", "the next step", None),
        ("third run", "the next step", None),
        ("import", "a backup", None),
        ("approve a revocation", "the next step", None),
    ],
)
def test_commands_meet_and_double_nothing(laptop, step, rival, fault):
    play(laptop, step, fault, rival=rival)


def test_postgres_goes_away_in_a_run(launcher, postgres_server, tmp_path):
    with simulation_of(launcher, OnPostgres(tmp_path, postgres_server), STORY) as simulation:
        play(simulation, "first run", "outage", "send COMMIT")
        assert re.search(r"Error: .*the database postgresql.* failed", simulation.log[1])
        play(simulation, "first run", "restart", rival="itself")


def test_the_object_store_goes_away_in_a_run(launcher, moto_server, tmp_path):
    with simulation_of(launcher, OnS3(tmp_path, moto_server), STORY) as simulation:
        play(simulation, "first run", "outage", "send PUT lake/")
        assert re.search(r"Error: s3://lastro-.*/lake/.* cannot be reached", simulation.log[1])
