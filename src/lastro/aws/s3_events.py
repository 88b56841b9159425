"""The uploads that a notification from S3 announces."""

import json
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import unquote_plus


@dataclass(frozen=True)
class Arrival:
    """`delivery` is the same in every announcement of one upload, and differs for the next."""

    bucket: str
    key: str
    version: str | None
    size: int
    at: datetime
    principal: str
    delivery: str

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.key.removesuffix(self.name)


def arrivals_in(body: str) -> list[Arrival]:
    message = json.loads(body)
    if message.get("Event") == "s3:TestEvent":
        return []
    arrivals = []
    for record in message["Records"]:
        if not record["eventName"].startswith("ObjectCreated:"):
            continue
        bucket, found = record["s3"]["bucket"]["name"], record["s3"]["object"]
        version = found.get("versionId") or None
        which = version if version not in (None, "null") else found.get("sequencer")
        arrivals.append(
            Arrival(
                bucket=bucket,
                key=unquote_plus(found["key"]),
                version=version,
                size=found.get("size", 0),  # Without it, the limit is met once the file is read.
                at=datetime.fromisoformat(record["eventTime"]),
                principal=record.get("userIdentity", {}).get("principalId") or "S3",
                delivery=f"s3://{bucket}/{found['key']}#{which or record['eventTime']}",
            )
        )
    return arrivals
