import pytest

from lastro.core.errors import InputError
from lastro.formats.ct32 import parse_ct32


@pytest.mark.parametrize(
    "data",
    [
        b"003AA;0001;0002",
        b'\xef\xbb\xbf"003aa" ; "0001";0002;;\r\n\x1a',
        "# Fundos\n\n003AA\t0001\t0002\n".encode("utf-16"),
        b"fund,empresa,filial\nbroken\n003AA,0001,0002\n003AA,1,2\n",
    ],
)
def test_a_fund_is_found_however_the_list_was_saved(data):
    assert parse_ct32(data).company_of("003AA") == ("0001", "0002")


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"003AB;0001;0001", "fund 003AA is not listed"),
        (b"\n003AA;0001", "line 2: expected fund, company and branch"),
        (b"003AA;0001;0001\n003AA;0002;0001", "line 2: line 1 gives fund 003AA to another company"),
    ],
)
def test_a_fund_with_no_single_answer_is_never_guessed(data, why):
    with pytest.raises(InputError, match=why):
        parse_ct32(data).company_of("003AA")
