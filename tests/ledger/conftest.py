import pytest

from tests.ledger.books import Books


@pytest.fixture
def books(any_workspace):
    """A fund on each kind of database in turn."""
    return Books(any_workspace)
