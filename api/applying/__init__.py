"""Using a model: predictions, and the audit of its formula."""
