"""Faults that fuzzing or a like search found, each with what it should give."""

from datetime import date

import pytest

from lastro.collect.client import CollectError, Reply
from lastro.collect.paging import ByPageNumber
from lastro.core.errors import InputError
from lastro.formats.contracts import parse_contracts
from lastro.formats.ledger_setup import read_setup
from lastro.formats.tables.table import is_figure
from lastro.formats.text import typed_path
from lastro.formats.toml_file import parse_toml
from tests import provider_records as sent
from tests.books import contract
from tests.formats.reading import read, refusal
from tests.formats.test_ledger_setup import SETUP
from tests.fuzzing import samples

HALF = "\ud83d"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"a = {'9' * 4400}", "a number is too large"),
        (f"a = 0x{'f' * 4400}", "a number is too large"),
        ("a = 1e99999999999999999999", "a number is too large"),
        ('a = ["\\u0000"]', "a holds a null character"),
        ('"\\u0000" = 1', "a name holds a null character"),
    ],
    ids=range(5),
)
def test_toml_that_python_or_a_database_cannot_hold_is_refused_at_its_line(text, cause):
    with pytest.raises(InputError, match=f"^file, line 2: {cause}$"):
        parse_toml(f"z = 1\n{text}".encode(), "file")


@pytest.mark.parametrize(
    ("sound", "garbled"),
    [('"amount"', '"amoun"'), ('"type"', '"typ"'), ('"decimal"', '"cent"'), ('"shop"', "[]")],
)
def test_a_page_whose_mapping_is_garbled_is_refused(sound, garbled):
    page = samples.mapped_page(samples.mapped_record()).replace(sound, garbled)
    assert refusal(page) == "file: this is not a page as `lastro collect` lands it"


def test_half_a_character_becomes_a_question_mark_in_a_field_or_a_warning():
    reply = read(samples.page(sent.stripe_transaction(currency=f"br{HALF}")))
    assert reply.column("currency") == ["BR?"]
    assert "of kind ? is no sale" in read(samples.page(sent.payable(type=HALF))).warnings[0]


def test_a_count_of_thousands_of_digits_is_no_count():
    with pytest.raises(CollectError, match="no count at total"):
        ByPageNumber("page", 1, "total").after({}, Reply(b"", {"total": "9" * 4400}), ["a"])
    paging = {"paginaAtual": 0, "quantidadeDePaginas": "9" * 4400}
    reply = sent.as_json({"parametros": {"paginacao": paging}, "pix": [sent.pix()]})
    assert read(reply).column("amount") == ["100.00"]


def test_a_path_that_the_system_cannot_look_up_is_no_crash(tmp_path):
    assert str(typed_path("~no such user/key")) == "~no such user/key"
    (setup := tmp_path / "setup.toml").write_text(SETUP.replace("accounts.csv", "a" * 300))
    with pytest.raises(InputError, match="line 5: accounts: the file cannot be read"):
        read_setup(setup)


def test_a_long_run_of_one_thing_is_read_once():
    """Read again from each of its places, any of these would take from minutes to days."""
    assert not is_figure("-" * 1_000_000)
    assert parse_toml(b'a = """\n[' + b" " * 100_000 + b'x"""\nb = 1', "file").line_of("b") == 3
    assert "is not valid JSON" in refusal("{" + "\n " * 30_000 + "x")
    many = "".join(contract(f"K{n}") for n in range(1500))
    last, number = parse_contracts(many.encode(), "file").contracts[-1]
    assert (last.id, last.valid_from, number) == ("K1499", date(2026, 1, 1), 1499 * 6 + 1)
