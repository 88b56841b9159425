"""The workspace: its settings, files, database and locks."""
