from xlsxwriter.utility import xl_col_to_name as column_letters  # noqa: F401
