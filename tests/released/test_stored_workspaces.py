"""What any released version stored opens whole in this one, and work goes on in it."""

import pytest

from lastro.store.settings import FORMAT_VERSION
from tests.released.keeping import rows_in, unpacked

VERSIONS = range(1, FORMAT_VERSION + 1)


def as_much_as(found, stored):
    """A later version may say more, and must say all that the earlier one did."""
    if isinstance(found, dict) and isinstance(stored, dict):
        return {name: as_much_as(found.get(name, "absent"), stored[name]) for name in stored}
    if isinstance(found, list) and isinstance(stored, list) and len(found) == len(stored):
        return [as_much_as(*pair) for pair in zip(found, stored, strict=True)]
    return found


def require_its_answers(lastro, root, expected):
    for question, stored in expected["answers"].items():
        found = lastro("-w", root, *question.split(), "--json").json
        assert as_much_as(found, stored) == stored, question


@pytest.mark.parametrize("version", VERSIONS)
def test_a_stored_workspace_opens_and_its_next_month_is_closed_and_posted(
    lastro, tmp_path, version
):
    expected, root = unpacked(version, tmp_path), tmp_path / "books"
    require_its_answers(lastro, root, expected)
    assert as_much_as(rows_in(root / "lastro.db"), expected["rows"]) == expected["rows"]
    assert "their invariants were not" in lastro("-w", root, "verify").err

    lastro("-w", root, "run", "--full")
    require_its_answers(lastro, root, expected)
    assert lastro("-w", root, "post", "2026-07", "--json").json["status"] == "unchanged"
    assert lastro("-w", root, "close", "2026-08", "--json").json["adjustments"] == 0
    assert lastro("-w", root, "post", "2026-08", "--json").json["status"] == "posted"
    lastro("-w", root, "verify")


@pytest.mark.parametrize("version", VERSIONS)
def test_a_stored_backup_is_restored(lastro, tmp_path, version):
    expected = unpacked(version, tmp_path)
    lastro("restore", tmp_path / "backup.zip", tmp_path / "restored")
    require_its_answers(lastro, tmp_path / "restored", expected)


def test_a_newer_format_is_refused_before_anything_is_touched(lastro, tmp_path):
    (tmp_path / "lastro.toml").write_text(f"format = {FORMAT_VERSION + 1}\nunheard_of = true\n")
    error = lastro("-w", tmp_path, "run", status=1).err
    assert "lastro.toml, line 1: a newer Lastro made this workspace: upgrade Lastro" in error
    assert [path.name for path in tmp_path.iterdir()] == ["lastro.toml"]
