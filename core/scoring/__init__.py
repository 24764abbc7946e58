"""Dividing rows, and the scores and intervals that come of it."""
