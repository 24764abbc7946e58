"""Which columns are no input by default."""
