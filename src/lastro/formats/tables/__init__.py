"""Tables, from CSV, workbooks and JSON.

`csv_cells` and `workbooks` give cells, `opening` finds the header that fits a `layout`, `table`
gives the rows under it, and `reading` makes records of those of the `kinds` that `ingest` takes.
"""
