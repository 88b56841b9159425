"""Where a simulated workspace keeps its data, and how to put all of it back as it was."""

import shutil
import uuid

import boto3
import psycopg
from moto.core import DEFAULT_ACCOUNT_ID
from moto.s3.models import s3_backends

from tests.collect.apis import SECRET
from tests.servers import trusting_one_authority


class Laptop:
    """SQLite and a folder. All that a command may write, temporary files too, is on `disk`."""

    name, port = "laptop", None

    def __init__(self, folder):
        self.folder, self.disk = folder, folder / "disk"
        self.root = self.disk / "books"
        self.settings = ""
        self.environment = {"TMPDIR": str(self.disk / "tmp"), "PROVIDER_KEY": SECRET}
        self.environment |= {"NO_PROXY": "127.0.0.1", "AWS_EC2_METADATA_DISABLED": "true"}

    def begin(self, settings):
        shutil.rmtree(self.disk, ignore_errors=True)
        self.root.mkdir(parents=True)
        (self.disk / "tmp").mkdir()
        (self.root / "lastro.toml").write_text(self.settings + settings)

    def save(self):
        return shutil.copytree(self.disk, self.folder / uuid.uuid4().hex)

    def put_back(self, saved):
        shutil.rmtree(self.disk)
        shutil.copytree(saved, self.disk)


class OnPostgres(Laptop):
    name = "postgres"

    def __init__(self, folder, server):
        super().__init__(folder)
        self.server, self.port, self._url = server, server.port, None

    def begin(self, settings):
        super().begin(settings)
        self._use("template1")

    def save(self):
        copy = self.server.create_database(self._url.rpartition("/")[2])
        return super().save(), copy.rpartition("/")[2]

    def put_back(self, saved):
        super().put_back(saved[0])
        self._use(saved[1])

    def away(self):
        return self.server.stopped()

    def _use(self, template):
        if self._url:
            server, _, name = self._url.rpartition("/")
            with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
                connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
        self._url = self.environment["LASTRO_DATABASE_URL"] = self.server.create_database(template)


class OnS3(Laptop):
    name = "s3"

    def __init__(self, folder, server):
        super().__init__(folder)
        self.server, self.port = server, server.port
        self._bucket = f"lastro-{uuid.uuid4()}"
        self.settings = f'data_root = "s3://{self._bucket}/books"\n'
        keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
        self.environment |= {name.upper(): value for name, value in keys.items()} | {
            "AWS_ENDPOINT_URL": server.url,
            "AWS_DEFAULT_REGION": "us-east-1",
            **trusting_one_authority(folder),
        }
        client = boto3.client("s3", "us-east-1", endpoint_url=server.url, **keys)
        client.create_bucket(Bucket=self._bucket)
        # Through the server, copying some hundred objects would take longer than the commands.
        self._backend = s3_backends[DEFAULT_ACCOUNT_ID]["aws"]

    def begin(self, settings):
        super().begin(settings)
        self._hold({})

    def save(self):
        keys = self._backend.get_bucket(self._bucket).keys
        return super().save(), {name: key.value for name, key in keys.items()}

    def put_back(self, saved):
        super().put_back(saved[0])
        self._hold(saved[1])

    def away(self):
        return self.server.stopped()

    def _hold(self, objects):
        for name in list(self._backend.get_bucket(self._bucket).keys):
            self._backend.delete_object(self._bucket, name)
        for name, data in objects.items():
            self._backend.put_object(self._bucket, name, data)
