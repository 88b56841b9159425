"""`lastro verify` hashes and counts every kind of original."""

import pytest

from tests.books import contract

TABLE = "contract,valid_from,partner,name,share,provision_rate\nK1,2026-01-01,A,Alfa,100%,6%\n"


@pytest.mark.parametrize(("content", "damage"), [(None, "is missing"), ("x", "has changed")])
def test_the_table_that_contracts_came_from_is_hashed(books, lastro, content, damage):
    root = books.workspace.root
    lastro("-w", root, "contracts", "import", books.write(TABLE, "terms.csv"))
    assert lastro("-w", root, "verify", "--json").json["originals"] == 2

    [kept] = root.glob("registry/*_terms.csv")
    kept.unlink()
    if content:
        kept.write_text(content)
    [problem] = lastro("-w", root, "verify", "--json", status=1).json["problems"]
    assert problem.startswith(f"the original registry/{kept.name} {damage}")


@pytest.mark.parametrize(
    "edit",
    ["actor = 'another'", "details = 'not JSON'", "at = '2020-01-01 00:00:00'", "at = 'never'"],
)
def test_an_edited_audit_row_is_named(books, lastro, edit):
    books.approve(contract())
    with books.workspace.database.write() as connection:
        connection.exec_driver_sql("DROP TRIGGER audit_trail_no_update")
        connection.exec_driver_sql(f"UPDATE audit_trail SET {edit} WHERE id = 2")
    error = lastro("-w", books.workspace.root, "verify", status=1).err
    assert error == "Error: row 2 of the audit trail was edited, or follows a removed row\n"
