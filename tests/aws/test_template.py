import json
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

from cfnlint.api import lint
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator

from tests.aws.stack import STAGES, TEMPLATE, listed, read_template


def findings(template):
    """Unexpanded, the linter would miss what SAM's own resources refer to."""
    template["Globals"]["Function"]["CodeUri"] = "s3://bucket/code.zip"
    expanded = Translator({}, Parser()).translate(template, {})
    return [str(each) for each in lint(json.dumps(expanded), regions=["sa-east-1"])]


def test_the_expanded_template_passes_the_linter(monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "sa-east-1")
    assert findings(read_template()) == []
    broken = read_template()
    del broken["Resources"]["EntriesRole"]
    assert "EntriesRole" in "".join(findings(broken))


def test_each_stage_retries_alone_and_may_touch_only_named_resources():
    template = read_template()
    resources = {name: each.get("Properties") for name, each in template["Resources"].items()}
    for stage in STAGES:
        source = resources[f"{stage}Function"]["Events"]["Queue"]["Properties"]
        assert source["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
        assert source["Queue"] == {"Fn::GetAtt": [f"{stage}Queue", "Arn"]}
        timeout = template["Globals"]["Function"]["Timeout"]
        assert resources[f"{stage}Queue"]["VisibilityTimeout"] >= 6 * timeout
        [policy] = resources[f"{stage}Role"]["Policies"]
        for statement in policy["PolicyDocument"]["Statement"]:
            assert not any("*" in action for action in listed(statement["Action"]))
            for resource in listed(statement["Resource"]):
                assert resource not in ("*", {"Fn::Sub": "${Bucket.Arn}/*"})


def test_the_handlers_import_only_what_their_package_holds(tmp_path):
    """Migrating a database loads every migration, and so whatever those import."""
    script = (
        "import pathlib, sys; before = set(sys.modules)\n"
        "import lastro.aws.handlers, lastro.store.database as d, obstore.store, psycopg\n"
        "d.Database.open(pathlib.Path(sys.argv[1]))\n"
        # An empty namespace, which a failed optional import leaves behind, holds no code.
        "print(*(n for n in set(sys.modules) - before if getattr(sys.modules[n], '__file__', 0)))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "db"], text=True)
    owners = packages_distributions()
    used = {owner for name in loaded.split() for owner in owners.get(name.partition(".")[0], [])}
    lock = tomllib.loads((TEMPLATE.parents[1] / "uv.lock").read_text())
    packages = {package["name"]: package for package in lock["package"]}
    held, wanted = {"lastro"}, list(packages["lastro"]["dev-dependencies"]["lambda"])
    while wanted:
        each = wanted.pop()
        held.add(each["name"])
        wanted += packages[each["name"]].get("dependencies", [])
        for extra in each.get("extra", []):
            wanted += packages[each["name"]]["optional-dependencies"][extra]
    # The first two are loaded only if they are there, and only SQLite's locks need the third.
    optional = {"certifi", "pygments", "filelock"}
    # urllib3 looks for backports.zstd, which loads the empty parent that this one installs.
    optional |= {"backports.tarfile"}
    assert {name.lower().replace("_", "-") for name in used} - optional - held == set()
