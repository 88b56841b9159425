import pytest

from lastro import ledger
from tests.ledger.books import CAPITAL, CASH, QUOTA, line


@pytest.fixture
def sound(books):
    books.set_up(QUOTA, loteencerra=True, lanencerra=True)
    books.send(1, line(1, 100_000, CASH, CAPITAL), line(2))
    books.send(1, line(1, 200_000, CASH, CAPITAL), line(2))
    assert ledger.verify(books.ledger) == []
    return books


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("UPDATE ct_lancamento SET complemento = 'x'", "2 row(s) of ct_lancamento are not as"),
        ("DELETE FROM ct_lancamento WHERE codigo = '00002'", "movement differ on 2026-05-01"),
        ("UPDATE ledger_balances SET debits_cents = '1'", "the balances of 2026-05-01 are not"),
        ("UPDATE ledger_quotas SET value = '2'", "the stored quotas are not"),
    ],
)
def test_a_row_changed_behind_its_back_is_found(sound, damage, fault):
    sound.sql(damage)
    assert fault in "\n".join(ledger.verify(sound.ledger))


def test_a_changed_or_missing_original_is_found(sound):
    first, second = (sound.root / "imported" / "originals").iterdir()
    first.write_bytes(b"other")
    second.unlink()
    assert set(ledger.verify(sound.ledger)) == {
        f"the original {first} has been changed",
        f"the original {second} is missing",
    }
