"""Seeded sample data."""
