"""Commands in real processes, each of which asks this one before it writes anything."""

import json
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tests.servers import skip_for_missing

GO, HALF, KILL, HOLD = 0, 255, "kill", "hold"
KILLED, CRASHED = -signal.SIGKILL, 70
PATIENCE_SECONDS = 180

_HERE = Path(__file__).parent
_VARYING = re.compile(r"(?<![A-Za-z0-9])([A-Za-z]*[0-9][A-Za-z0-9]*|[a-f]{4,})(?![A-Za-z0-9])")
_TEMPORARY = re.compile(r"^tmp/[^/]+")
_REQUEST = re.compile(r"(PUT|POST|DELETE) /[^/ ]+/?([^ ?]*)")


class Point(NamedTuple):
    """A call that changes something stored: the nth of its kind, in a command."""

    operation: str
    subject: str
    nth: int


class Launcher:
    def __init__(self, folder):
        if not shutil.which("cc"):
            skip_for_missing("A C compiler")
        library = folder / "interposer.so"
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-o", library, _HERE / "interposer.c"], check=True
        )
        self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("AWS_", "LASTRO_"))}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "tests.faults.launcher", str(theirs.fileno())],
                cwd=_HERE.parent.parent,
                env=environment | {"LD_PRELOAD": str(library), "PYTHONDONTWRITEBYTECODE": "1"},
                pass_fds=[theirs.fileno()],
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._requests.close()
        self._process.wait(PATIENCE_SECONDS)

    def fork(self, arguments, environment, descriptors):
        request = {"arguments": list(map(str, arguments)), "environment": environment}
        socket.send_fds(self._requests, [json.dumps(request).encode()], descriptors)


class Process:
    """`on_call` gets each point, and answers GO, an errno, HALF, KILL or HOLD."""

    def __init__(self, launcher, world, arguments, on_call=lambda _: GO):
        self.world, self.arguments, self.on_call = world, arguments, on_call
        self.points, self.status, self.is_held, self.is_over = [], None, False, False
        self._counts, self._awaited = Counter(), {}
        self._outputs = [tempfile.TemporaryFile(), tempfile.TemporaryFile()]  # noqa: SIM115
        self.channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            descriptors = [each.fileno() for each in (theirs, *self._outputs)]
            environment = dict(world.environment)
            if arguments[0] == "restore":  # Into the folder, and not the database that is in use.
                environment.pop("LASTRO_DATABASE_URL", None)
            launcher.fork(["-w", world.root, *arguments], environment, descriptors)
        self.pid = int(self.channel.recv(64).split()[1])

    def __str__(self):
        command = " ".join(map(str, self.arguments))
        return f"`{command}` ended with {self.status}:\n{self.out[-600:]}{self.err[-1500:]}"

    def answer_next(self):
        try:
            operation, _, subject = self.channel.recv(8192).decode(errors="replace").partition("\t")
        except ConnectionResetError:
            operation = ""
        if operation == "ended":
            self.status = int(subject)
        elif operation:
            point = self._point(operation, subject)
            self.answer(self.on_call(point) if point else GO)
        else:
            self._collect()

    def answer(self, answer):
        self.is_held = answer == HOLD
        if answer == KILL:
            self.status = KILLED
            os.kill(self.pid, signal.SIGKILL)
        elif answer != HOLD:
            self.channel.send(bytes([answer]))

    def is_asleep(self):
        try:
            threads = [file.read_text() for file in Path(f"/proc/{self.pid}/task").glob("*/stat")]
        except OSError:
            return False
        return all(stat.rpartition(") ")[2][0] == "S" for stat in threads)

    def _point(self, operation, subject):
        if operation in ("send", "receive"):
            operation, subject = self._exchange(operation, *subject.split(" ", 2))
        elif subject.startswith(disk := f"{self.world.disk}/"):
            subject = _TEMPORARY.sub("tmp/#", subject.removeprefix(disk))
        else:
            subject = None
        if subject is None:
            return None
        subject = re.sub(r"#([-.]#)+", "#", _VARYING.sub("#", subject))
        self._counts[operation, subject] += 1
        self.points.append(Point(operation, subject, self._counts[operation, subject]))
        return self.points[-1]

    def _exchange(self, operation, port, connection, head):
        """Only a commit or an upload changes anything. The rest is `talk`, which can fail too."""
        if int(port) != self.world.port:
            return operation, None
        if operation == "receive":
            awaited = self._awaited.pop(connection, None)
            return ("reply", awaited) if awaited else ("talk", "server")
        if request := _REQUEST.match(head):
            self._awaited[connection] = f"{request[1]} {request[2].partition('/')[2]}"
        elif "COMMIT" in head[:16]:
            self._awaited[connection] = "COMMIT"
        else:
            return "talk", "server"
        return "send", self._awaited[connection]

    def _collect(self):
        self.is_over = True
        self.channel.close()
        for file in self._outputs:
            file.seek(0)
        self.out, self.err = (file.read().decode() for file in self._outputs)
        for file in self._outputs:
            file.close()


def drive(*processes, until_waiting=False):
    """Answer their calls until each has ended or is held, or else waits for another."""
    deadline, naps = time.monotonic() + PATIENCE_SECONDS, 0
    while active := {p.channel: p for p in processes if not (p.is_over or p.is_held)}:
        ready, _, _ = select.select(active, [], [], 0.05)
        for channel in ready:
            active[channel].answer_next()
        if until_waiting:
            naps = naps + 1 if not ready and all(p.is_asleep() for p in active.values()) else 0
            if naps > 4:
                return
        if time.monotonic() > deadline:
            for process in active.values():
                process.answer(KILL)
            raise AssertionError(f"{[p.arguments for p in active.values()]} never ended")
