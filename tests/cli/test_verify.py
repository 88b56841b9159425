"""`lastro verify` hashes and counts every kind of original."""

import pytest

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
