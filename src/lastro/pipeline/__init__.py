"""From source files to published tables: landing, Bronze, Silver, Gold and their checks."""
