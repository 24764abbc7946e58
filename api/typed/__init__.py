"""Models from formulas that users type."""
