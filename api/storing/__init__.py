"""The files that a model is saved in."""
