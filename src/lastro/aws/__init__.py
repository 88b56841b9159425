"""The ledger on AWS: a Lambda handler for each stage, joined by queues."""
