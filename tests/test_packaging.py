"""The package works outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parent.parent


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_runs_the_demo(tmp_path, origin):
    def call(*command, **options):
        return subprocess.check_output([str(word) for word in command], cwd=tmp_path, **options)

    source = tmp_path / "source"
    shutil.copytree(CHECKOUT / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, source)
    if origin == "git":
        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]):
            call(*git, *command)
        package = f"git+{source.as_uri()}"
    else:
        subprocess.run(
            [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True
        )
        [package] = source.glob("dist/*.whl")

    # The libraries come from this environment, so that the test needs no network.
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    call(sys.executable, "-m", "pip", "install", "-q", *offline, "--target", "site", package)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    where = call(sys.executable, "-c", "import lastro; print(lastro.__file__)", env=environment)
    assert where.decode().startswith(str(tmp_path / "site"))
    shown = call(tmp_path / "site/bin/lastro", "demo", "--json", env=environment)
    assert json.loads(shown)["summary"]["difference"] == "-200.00"
