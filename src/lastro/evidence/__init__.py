"""The only read path to published data: reports, and the evidence behind a figure."""
