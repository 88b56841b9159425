"""People's decisions. Runs and reports read them, and nothing edits Gold."""
