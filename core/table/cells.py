from formulafit.core.table import cell_text  # noqa: F401
