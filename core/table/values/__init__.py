"""From cells to numbers and categories."""
