"""Commands in a process that permissions bind, as they do not bind root."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout

from lastro.cli.main import main

_WITHOUT_OVERRIDE = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]


def run_bound(root, *commands, temporary):
    """The status, output and errors of each. One process runs them all, since starting is slow."""
    lines = [["-w", str(root), *map(str, command)] for command in commands]
    ended = subprocess.run(
        [*(_WITHOUT_OVERRIDE if os.geteuid() == 0 else []), sys.executable, "-P", __file__],
        input=json.dumps(lines),
        env=os.environ | {"TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(ended.stdout)


def _outcome(words):
    sys.argv = ["lastro", *words]
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        try:
            main()
        except SystemExit as stop:
            return stop.code or 0, out.getvalue(), err.getvalue()
    raise AssertionError("a command ends by exiting")


if __name__ == "__main__":
    print(json.dumps([_outcome(words) for words in json.load(sys.stdin)]))
