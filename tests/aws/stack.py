"""The SAM template, stood up on a moto server, with this process playing Lambda's part."""

import importlib
import json
import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

import boto3
from cfnlint.decode import cfn_yaml

from lastro.aws import handlers
from lastro.aws.runtime import Runtime
from lastro.store.objects import Bucket

TEMPLATE = Path(__file__).parents[2] / "infra" / "template.yaml"
STAGES = ("Import", "Entries", "Consolidation")


def read_template():
    return json.loads(json.dumps(cfn_yaml.load(TEMPLATE)))


class Stack:
    """Queues, notification, variables, handlers and grants all come from the template."""

    def __init__(self, bucket, database_url, monkeypatch, **parameters):
        self.template, self.bucket, self.monkeypatch = read_template(), bucket, monkeypatch
        self.s3, self.sqs = boto3.client("s3"), boto3.client("sqs")
        self.secrets = boto3.client("secretsmanager")
        self.secret = self.secrets.create_secret(Name=bucket, SecretString=database_url)["ARN"]
        self.names = {
            **{name: each.get("Default") for name, each in self.template["Parameters"].items()},
            "BucketName": bucket,
            "Bucket.Arn": f"arn:aws:s3:::{bucket}",
            "DatabaseSecretArn": self.secret,
            **parameters,
        }
        for stage in STAGES:
            self.names[f"{stage}Logs.Arn"] = "logs"
            self._create_queue(f"{stage}DeadLetters")
            redrive = self.properties(f"{stage}Queue")["RedrivePolicy"]
            self._create_queue(f"{stage}Queue", RedrivePolicy=json.dumps(redrive))
        self._configure_bucket(self.properties("Bucket"))
        self.calls, self.bodies = [], []
        self._record_calls()

    def properties(self, resource):
        return self._resolved(self.template["Resources"][resource]["Properties"])

    def upload(self, key, data):
        return self.s3.put_object(Bucket=self.bucket, Key=key, Body=data)

    def read(self, key):
        return self.s3.get_object(Bucket=self.bucket, Key=key)["Body"].read().decode()

    def keys(self, prefix):
        found = self.s3.list_objects_v2(Bucket=self.bucket, Prefix=prefix).get("Contents", [])
        return [each["Key"] for each in found]

    def receive(self, queue):
        """What is not deleted is delivered again at once."""
        options = {"MaxNumberOfMessages": 10, "VisibilityTimeout": 0}
        return self.sqs.receive_message(QueueUrl=self.names[queue], **options).get("Messages", [])

    def invoke(self, stage, messages):
        """Run a stage's function on a batch, and return the ids of the messages that failed."""
        function = self.template["Resources"][f"{stage}Function"]["Properties"]
        for source in (self.template["Globals"]["Function"], function):
            variables = self._resolved(source.get("Environment", {}).get("Variables", {}))
            for name, value in variables.items():
                self.monkeypatch.setenv(name, value)
        module, _, name = function["Handler"].rpartition(".")
        records = [{"messageId": each["MessageId"], "body": each["Body"]} for each in messages]
        self.calls.clear()
        response = getattr(importlib.import_module(module), name)({"Records": records}, None)
        assert [call for call in self.calls if not self.allows(stage, *call)] == []
        return [failure["itemIdentifier"] for failure in response["batchItemFailures"]]

    def poll(self, stage, deliveries=1):
        """One batch, as Lambda's poller handles it. Returns how many messages it held."""
        messages = list({m["MessageId"]: m for m in self.receive(f"{stage}Queue")}.values())
        for _ in range(deliveries):
            failed = self.invoke(stage, messages)
        for message in messages:
            if message["MessageId"] not in failed:
                queue, handle = self.names[f"{stage}Queue"], message["ReceiptHandle"]
                self.sqs.delete_message(QueueUrl=queue, ReceiptHandle=handle)
        self.bodies += [(stage, message["Body"]) for message in messages]
        return len(messages)

    def drain(self, deliveries=1):
        for _ in range(20):
            if not sum(self.poll(stage, deliveries) for stage in STAGES):
                return
        raise AssertionError("the queues never emptied")

    def allows(self, stage, action, resource):
        [policy] = self.properties(f"{stage}Role")["Policies"]
        return any(
            action in listed(statement["Action"])
            and any(fnmatchcase(resource, pattern) for pattern in listed(statement["Resource"]))
            for statement in policy["PolicyDocument"]["Statement"]
        )

    def close(self):
        handlers.disconnect()

    def _create_queue(self, name, **attributes):
        created = self.sqs.create_queue(QueueName=f"{self.bucket}-{name}", Attributes=attributes)
        url = created["QueueUrl"]
        found = self.sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])
        self.names |= {name: url, f"{name}.Arn": found["Attributes"]["QueueArn"]}

    def _configure_bucket(self, wanted):
        versioning = wanted["VersioningConfiguration"]
        self.s3.put_bucket_versioning(Bucket=self.bucket, VersioningConfiguration=versioning)
        queues = [
            {
                "QueueArn": each["Queue"],
                "Events": [each["Event"]],
                "Filter": {"Key": {"FilterRules": each["Filter"]["S3Key"]["Rules"]}},
            }
            for each in wanted["NotificationConfiguration"]["QueueConfigurations"]
        ]
        self.s3.put_bucket_notification_configuration(
            Bucket=self.bucket, NotificationConfiguration={"QueueConfigurations": queues}
        )

    def _record_calls(self):
        """Moto enforces no policy, so each call is held against the stage's role."""

        def record(owner, method, describe):
            real = getattr(owner, method)

            def recorded(*arguments, **options):
                self.calls.append(describe(*arguments, **options))
                return real(*arguments, **options)

            self.monkeypatch.setattr(owner, method, recorded)

        def on_object(action):
            return lambda store, key, *_, version=None: (
                f"s3:{action}{'Version' if version else ''}",
                store.address(key).replace("s3://", "arn:aws:s3:::"),
            )

        def on_next_queue(*_):
            name = os.environ["LASTRO_NEXT_QUEUE_URL"].rpartition("-")[2]
            return "sqs:SendMessage", self.names[f"{name}.Arn"]

        for method in ("get", "put", "delete"):
            record(Bucket, method, on_object(f"{method.capitalize()}Object"))
        record(Runtime, "pass_on", on_next_queue)

    def _resolved(self, value):
        match value:
            case {"Ref": name}:
                return self.names.get(name, name)
            case {"Fn::GetAtt": parts}:
                return self.names[".".join(listed(parts))]
            case {"Fn::Sub": text}:
                return re.sub(r"\$\{(.+?)\}", lambda found: self.names[found[1]], text)
            case dict():
                return {key: self._resolved(each) for key, each in value.items()}
            case list():
                return [self._resolved(each) for each in value]
        return value


def listed(value):
    return value if isinstance(value, list) else [value]
