from dataclasses import replace
from datetime import timedelta

import pytest

from lastro import api as lastro_api
from lastro.store.settings import parse_settings
from tests.books import PARTNERS, contract, toml
from tests.collect.apis import SECRET, START, Asaas, Generic, Pagarme, Pix, Stripe
from tests.provider_records import Read


class Collecting:
    """A workspace with one collector, `shop`, whose base URL is always a server of the test's."""

    def __init__(self, books, server):
        self.books, self.server, self.waits = books, server, []
        self.root = books.workspace.root
        self._other_settings = (self.root / "lastro.toml").read_text()
        self.configure()

    def configure(self, **changes):
        usual = {"base_url": self.server.url, "secret": "env:SHOP_KEY", "since": "2025-06-01"}
        settings = usual | {"provider": "shop"} | self.server.settings | changes
        lines = (f"{key} = {toml(value)}\n" for key, value in settings.items() if value is not None)
        text = f"{self._other_settings}\n[collectors.shop]\n{''.join(lines)}"
        (self.root / "lastro.toml").write_text(text)
        parsed = parse_settings(text.encode(), "lastro.toml")
        self.books.workspace = replace(self.books.workspace, settings=parsed)

    def attempt(self, day=1, **options):
        """Collects so many days after START, without ever sleeping."""
        options = {"now": START + timedelta(days=day), "sleep": self.waits.append} | options
        [result] = lastro_api.collect(self.books.workspace, **options)
        return result

    def collect(self, day=1, **options):
        result = self.attempt(day, **options)
        assert result.error is None
        return result

    def landed(self, *fields):
        pages = sorted((self.root / "landing").rglob("*.json"))
        return [event for page in pages for event in Read(page).events(*fields)]

    def sales(self):
        """The numbers of the sales that have landed as cash."""
        events = self.landed("type", "payment_id")
        return sorted({int(payment[1:]) for type, payment in events if type == "settlement"})

    def reconcile(self):
        terms = {"valid_from": "2025-01-01", "applies_to": [{"provider": "shop"}]}
        partners = PARTNERS.replace('"re_a"', '"re_a", "issuer"')
        self.books.approve(contract(shares={"A": "100%"}, **terms), partners=partners)
        self.books.run()
        assert self.books.report("quarantine") == []
        return self.books.report("summary")


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", SECRET)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    servers = []

    def start(kind, *arguments):
        servers.append(kind(*arguments))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def shop_at(serve, books):
    return lambda kind, *arguments: Collecting(books, serve(kind, *arguments))


@pytest.fixture(params=[Pagarme, Asaas, Stripe, Pix, Generic])
def shop(request, shop_at):
    return shop_at(request.param)


@pytest.fixture
def shop_on_any_database(serve, any_books):
    return Collecting(any_books, serve(Pagarme))
