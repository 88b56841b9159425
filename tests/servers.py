"""Real servers that tests and benchmarks start for themselves, on 127.0.0.1."""

import base64
import logging
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import certifi
import psycopg
import pytest


def skip_for_missing(program):
    reason = f"{program} is not installed"
    if os.environ.get("LASTRO_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def trusting_one_authority(folder):
    """Variables for clients that speak no TLS here, and would each load all of the system's."""
    last = Path(certifi.where()).read_text().rpartition("-----BEGIN")
    (folder := folder / "authorities").mkdir(exist_ok=True)
    (file := folder / "one.pem").write_text("".join(last[1:]))
    return {"SSL_CERT_FILE": str(file), "SSL_CERT_DIR": str(folder), "AWS_CA_BUNDLE": str(file)}


class MotoServer:
    """Stands in for S3, SQS and Secrets Manager."""

    def __enter__(self):
        from moto import backends

        logging.getLogger("werkzeug").setLevel(logging.WARNING)  # Else a line for each request.
        # Else each request lists moto's own folder, which takes a sixth of its time.
        services = tuple(backends.list_of_moto_modules())
        backends.list_of_moto_modules = lambda: services
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    @contextmanager
    def stopped(self):
        """It comes back with all that it held."""
        self._server.stop()
        self._server._server.server_close()
        try:
            yield
        finally:
            self._start()

    def _start(self):
        from moto.server import ThreadedMotoServer

        self._server = ThreadedMotoServer("127.0.0.1", self.port, verbose=False)
        self._server.start()


class AzuriteServer:
    """Microsoft's stand-in for Azure storage. `.ci/run` installs it beside the Python packages."""

    ACCOUNT, KEY = "books", base64.b64encode(b"dummy").decode()

    def __enter__(self):
        beside = Path(sys.prefix, "node_modules", ".bin")
        program = shutil.which("azurite-blob", path=beside) or shutil.which("azurite-blob")
        if not program:
            skip_for_missing("Azurite")
        port = free_port()
        self.connection_string = (
            f"DefaultEndpointsProtocol=http;AccountName={self.ACCOUNT};AccountKey={self.KEY};"
            f"BlobEndpoint=http://127.0.0.1:{port}/{self.ACCOUNT};"
        )
        options = "--inMemoryPersistence --disableTelemetry --skipApiVersionCheck --silent"
        self._process = subprocess.Popen(
            [program, "--blobHost", "127.0.0.1", "--blobPort", str(port), *options.split()],
            env=os.environ | {"AZURITE_ACCOUNTS": f"{self.ACCOUNT}:{self.KEY}"},
            stdout=subprocess.PIPE,
            text=True,
        )
        assert any("successfully listens" in line for line in self._process.stdout)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()


class PostgresServer:
    def __enter__(self):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
        if not found[-1]:
            skip_for_missing("PostgreSQL")
        self.programs = Path(found[-1]).parent
        self.folder = Path(tempfile.mkdtemp(prefix="lastro-postgres-"))
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port = free_port()
        self._run("initdb", "-U", "lastro", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self._start()
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "-m", "immediate", "-w", "stop")
        shutil.rmtree(self.folder)

    def create_database(self, template="template1"):
        name = f"test_{uuid.uuid4().hex}"
        server = f"postgresql://lastro@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return f"{server}/{name}"

    @contextmanager
    def stopped(self):
        self._run("pg_ctl", "-m", "fast", "-w", "stop")
        try:
            yield
        finally:
            self._start()

    def _start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off"
        self._run("pg_ctl", "-o", options, "-l", self.folder / "log", "-w", "start")

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)
