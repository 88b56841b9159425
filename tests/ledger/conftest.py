import pytest

from lastro.store.database import Database
from tests.ledger.books import Books


@pytest.fixture(scope="session")
def migrated_database(postgres_server):
    url = postgres_server.create_database()
    Database.open(url).close()
    return url.rpartition("/")[2]


@pytest.fixture
def postgres_url(postgres_server, migrated_database):
    """Copying the empty tables is several times faster than migrating for each test."""
    return postgres_server.create_database(migrated_database)


@pytest.fixture
def books(any_workspace):
    """A fund on each kind of database in turn."""
    return Books(any_workspace)
