import pytest

from tests.formats.bank.files import ofx, ofx_file, ofx_line, ofx_statement
from tests.formats.reading import read, refusal


@pytest.mark.parametrize(
    ("tags", "given", "account", "warning"),
    [
        ("<BANKID>001<BRANCHID>1234-5<ACCTID>0099-X", None, "1/12345/99X", None),
        ("<BANKID>0341<ACCTID>0730035110", None, "341/730/35110", None),
        ("<BANKID>033<ACCTID>3423130031625", None, "33/3423/130031625", None),
        ("<BANKID>237<ACCTID>1234/56789-0", None, "237/1234/567890", None),
        ("<BANKID>237<ACCTID>56789", None, "237/0/56789", "names no branch"),
        ("<BANKID>237<ACCTID>56789", "237/1234/567890", "237/1234/567890", None),
        ("<BANKID>104<ACCTID>0030000056789", "104/12/56789", "104/12/56789", None),
        ("<BANKID>1<BRANCHID>1234-5<ACCTID>99-X", "1/1234/99X", "1/1234/99X", None),
        ("<BANKID>1<ACCTID>", "1/2/3", "1/2/3", None),
        ("<BANKID>XXX<BRANCHID>XXXX<ACCTID>XXXXX", "1/2/3", "1/2/3", None),
        ("<BANKID>1<BRANCHID>77<ACCTID>99", "1/0/99", "1/77/99", None),
        ("<BANKID>237<ACCTID>56789", "237/1/111", "237/0/56789", "is of the account"),
        ("<BANKID>237<ACCTID>56789", "341/1/56789", "237/0/56789", "is of the account"),
        ("<BANKID>1<BRANCHID>77<ACCTID>99", "1/88/99", "1/77/99", "is of the account"),
    ],
)
def test_the_account_is_the_files_unless_the_user_completes_it(tags, given, account, warning):
    found = read(ofx(ofx_line(), account=tags), account=given)
    assert found.column("account") == [account] == [p.account for p in found.reading.periods]
    said = found.reading.contradiction or "".join(found.warnings)
    assert warning in said if warning else not said


def test_the_users_account_goes_to_one_statement_of_several_or_to_none():
    def accounts(*numbers):
        statements = (ofx_statement(ofx_line(), account=f"<BANKID>1<ACCTID>{n}") for n in numbers)
        return read(ofx_file(*statements), account="1/5/123").column("account")

    assert accounts("123", "456") == ["1/5/123", "1/0/456"]
    assert accounts("123", "1234") == ["1/0/123", "1/0/1234"]


def test_a_statement_with_no_account_asks_for_one():
    cause = "file, line 7: the statement names no account: give it with --account"
    assert refusal(ofx(ofx_line(), account="")) == cause


def test_a_missing_branch_is_no_warning_where_the_account_is_a_partners(books):
    books.approve()

    def warnings(number):
        file = ofx(ofx_line(), account=f"<BANKID>341<ACCTID>{number}")
        return "".join(books.ingest(file, "bank.ofx").warnings)

    assert warnings(100) == ""
    assert "names no branch" in warnings(777)
