"""What the last step can do with a model."""
