"""Every fuzzing target, on seeded mutations of its samples. This needs no atheris."""

import random

import pytest

from tests.fuzzing import oracles
from tests.fuzzing.mutations import mutated
from tests.fuzzing.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_only_lastros_own_errors_come_out_and_nothing_is_lost(name):
    target, seeded = TARGETS[name], random.Random(name)
    for _ in range(target.examples):
        data = mutated(seeded.choice(target.seeds), seeded)
        try:
            target(data)
        except Exception as error:
            error.add_note(f"The input was {data!r}")
            raise


@pytest.mark.parametrize("name", oracles.THREE_RECORDS)
def test_the_files_that_are_damaged_start_sound(name):
    """Else a warning that is always there would excuse any lost record."""
    reading, records = oracles.read_source(oracles.THREE_RECORDS[name]("877").encode())
    assert (reading.warnings, [record.problem for record in records]) == ((), [None] * 3)


@pytest.mark.parametrize("name", oracles.THREE_RECORDS)
def test_a_blank_or_garbled_amount_is_never_zero(name):
    number = list(oracles.THREE_RECORDS).index(name)
    for text in ("", " ", "-", ".", ",", "R$", "nan", "null", "0.001", "1e-9", "0x1", "O,OO", "()"):
        oracles.no_silent_zero(bytes([number]) + text.encode())
