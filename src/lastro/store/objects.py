"""Named files in a folder or under an S3 prefix. A reader never sees half of one."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from lastro.core.errors import RefusedError, StorageError
from lastro.store.files import write_file

if TYPE_CHECKING:
    from obstore.store import S3Store


class ObjectStore(Protocol):
    """A key is a relative path with `/` between its parts."""

    def get(self, key: str) -> bytes | None:
        """The content, or None if there is no such object."""

    def put(self, key: str, data: bytes) -> None:
        """Create or replace the object, durably."""

    def delete(self, key: str) -> None:
        """Remove the object, if it is there."""

    def address(self, key: str) -> str:
        """Where a person finds the object."""


def open_store(location: Path | str) -> ObjectStore:
    """A folder, or a URL such as `s3://bucket/prefix`."""
    if isinstance(location, Path) or "://" not in location:
        return Folder(Path(location))
    if not location.startswith("s3://"):
        raise RefusedError(f"{location} is neither a folder nor a URL such as s3://bucket/prefix")
    bucket, _, prefix = location.removeprefix("s3://").partition("/")
    return Bucket(bucket, prefix)


def is_key(text: str) -> bool:
    return "\\" not in text and all(part not in ("", ".", "..") for part in text.split("/"))


class Folder:
    # Not obstore's LocalStore, whose `put` returns before the content is on the disk.

    def __init__(self, root: Path) -> None:
        self._root = root

    def get(self, key: str) -> bytes | None:
        try:
            return self._path(key).read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self._failure(key, "read", error) from error

    def put(self, key: str, data: bytes) -> None:
        try:
            write_file(self._path(key), data)
        except OSError as error:
            raise self._failure(key, "written", error) from error

    def delete(self, key: str) -> None:
        try:
            self._path(key).unlink(missing_ok=True)
        except OSError as error:
            raise self._failure(key, "removed", error) from error

    def address(self, key: str) -> str:
        return str(self._path(key))

    def _path(self, key: str) -> Path:
        return self._root / _checked(key)

    def _failure(self, key: str, verb: str, error: OSError) -> StorageError:
        return StorageError(f"{self.address(key)} cannot be {verb}: {error.strerror}")


class Bucket:
    """Takes its region, endpoint and credentials from the usual AWS variables and files."""

    def __init__(self, bucket: str, prefix: str = "") -> None:
        self._bucket = bucket
        self._prefix = "".join(f"{part}/" for part in prefix.split("/") if part)
        with self._reaching(""):
            self._store = _connect(bucket)

    def get(self, key: str, *, version: str | None = None) -> bytes | None:
        with self._reaching(key):
            try:
                found = self._store.get(
                    self._path(key), options={"version": version} if version else None
                )
            except FileNotFoundError as error:
                if "NoSuchBucket" in str(error):
                    raise
                return None
            return found.bytes().to_bytes()

    def put(self, key: str, data: bytes) -> None:
        with self._reaching(key):
            self._store.put(self._path(key), data, use_multipart=False)

    def delete(self, key: str) -> None:
        with self._reaching(key):
            self._store.delete(self._path(key))

    def address(self, key: str) -> str:
        return f"s3://{self._bucket}/{self._prefix}{key}"

    def _path(self, key: str) -> str:
        return self._prefix + _checked(key)

    @contextmanager
    def _reaching(self, key: str) -> Iterator[None]:
        from obstore.exceptions import BaseError

        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            # S3's own reason comes last, after the request's address and timing.
            reason = re.search(r"<Message>(.+?)</Message>", str(error))
            cause = reason[1] if reason else str(error).splitlines()[0]
            raise StorageError(f"{self.address(key)} cannot be reached: {cause}") from error


def _connect(bucket: str) -> "S3Store":
    from obstore.store import S3Store

    options: dict[str, Any] = {}
    if endpoint := os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL"):
        options["endpoint"] = endpoint
        options["client_options"] = {"allow_http": endpoint.startswith("http://")}
    if not os.environ.get("AWS_ACCESS_KEY_ID"):
        # obstore alone reads no profile, and would go straight to the instance's metadata.
        try:
            from obstore.auth.boto3 import Boto3CredentialProvider
        except ImportError:
            advice = (
                "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or install Lastro's aws extra"
            )
            raise RefusedError(f"S3 needs credentials: {advice}") from None
        options["credential_provider"] = Boto3CredentialProvider()
    patience: Any = {"max_retries": 3, "retry_timeout": timedelta(seconds=30)}
    return S3Store(bucket, retry_config=patience, **options)


def _checked(key: str) -> str:
    if not is_key(key):
        raise RefusedError(f"{key!r} is not a relative path such as folder/file.csv")
    return key
