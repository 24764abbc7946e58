"""Where the table is on a page of cells: its header, its rows and its columns."""
