"""From a file's bytes to a `Grid` of cells."""
