"""Finding a formula for a table, and scoring the method that found it."""
