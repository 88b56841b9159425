"""A bank may count a UTF-8 line's positions in bytes, and a program may then trim its blanks."""

import pytest

from tests.formats.bank.files import cnab240, return_batch, segment_e, statement_batch, title240
from tests.formats.reading import read

FULL_NAME = "JOSÉ CONCEIÇÃO DE ALBUQUERQUE FIGUEIREDO FILHO"
SAVINGS = ["characters", "bytes", "cp1252"]


def saved(make, text, size, saving, *, trim=True):
    """The file that `make` gives for a field of this size, which the text fills or not."""
    encoding = "cp1252" if saving == "cp1252" else "utf-8"
    field = text[:size].ljust(size).encode(encoding)
    if saving == "bytes":
        field = text.encode()[:size].ljust(size)
    data = make("@" * size).encode().replace(b"@" * size, field)
    return b"\n".join(line.rstrip() if trim else line for line in data.splitlines())


def paid_by(name):
    return cnab240(return_batch(title240(fee=2_10, t={149: name})), bank="001")


def credited_as(*histories, document="B04-2"):
    entries = (segment_e(5_00, text=h, document=document, more={73: "LOJA"}) for h in histories)
    return cnab240(statement_batch(*entries), bank="001")


@pytest.mark.parametrize("trim", [False, True])
@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", ["JOSÉ", "JOSÉ CONCEIÇÃO", FULL_NAME])
def test_the_fee_after_an_accented_name_is_read_in_its_place(name, saving, trim):
    assert read(saved(paid_by, name, 40, saving, trim=trim)).column("fee") == ["2.10"]


@pytest.mark.parametrize("saving", SAVINGS)
def test_the_document_after_an_accented_history_is_read_whole(saving):
    found = read(saved(credited_as, "CRÉDITO CARTÃO", 25, saving))
    assert found.column("description", "reference") == [("CRÉDITO CARTÃO", "B04-2")]


def test_a_line_that_shows_no_count_is_rejected_unless_another_line_does():
    history = "CRÉDITO DE REPASSE MENSAL"
    for saving in ("characters", "bytes"):
        [(_, detail)] = read(saved(credited_as, history, 25, saving)).problems
        assert "an accent leaves the positions after it in doubt" in detail
    assert read(saved(credited_as, history, 25, "cp1252")).column("reference") == ["B04-2"]
    both = saved(lambda field: credited_as(field, "#" * 25), history, 25, "bytes")
    both = both.replace(b"#" * 25, "CRÉDITO".encode().ljust(25))
    assert read(both).column("reference") == ["B04-2", "B04-2"]
