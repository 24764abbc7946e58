"""Tidying a finished model."""
