"""Bytes to typed records and back, one module a format. No storage."""
