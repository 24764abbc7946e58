from formulafit.core.notes import counted, name_rows  # noqa: F401
