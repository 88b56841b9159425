"""Read-only clients of providers' APIs. Each page lands as a file would."""
