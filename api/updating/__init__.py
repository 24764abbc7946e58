"""Bringing a model up to date with new results."""
