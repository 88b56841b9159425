"""Closing, backfilling and posting a month."""
