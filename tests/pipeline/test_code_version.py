import shutil

from lastro.pipeline import catalog


def test_a_change_to_a_reader_alone_is_another_code_version(tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "READERS", shutil.copytree(catalog.READERS, tmp_path / "formats"))
    work_out = catalog.code_version.__wrapped__
    before = work_out()
    with (catalog.READERS / "bank" / "boletos.py").open("a") as reader:
        reader.write("\n")
    assert work_out() != before
