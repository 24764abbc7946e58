import warnings

import pytest
from emulated_excel import Excel, windows_xlwings

from formulafit.addin.excel import xlam


@pytest.fixture(scope="package", autouse=True)
def xlwings():
    return windows_xlwings()


@pytest.fixture(scope="package")
def built(tmp_path_factory):
    path = tmp_path_factory.mktemp("built") / xlam.FILE_NAME
    path.write_bytes(xlam.build())
    return path


@pytest.fixture(scope="package")
def vba(built):
    """The add-in's modules, as oletools reads them from the file."""
    with warnings.catch_warnings(action="ignore"):
        from oletools.olevba import VBA_Parser
    found = VBA_Parser(str(built)).extract_macros()
    return {name.removesuffix(".bas"): code for _, _, name, code in found if name.endswith(".bas")}


@pytest.fixture
def system():
    return Excel


@pytest.fixture
def excel(system, vba, small):
    """A workbook with the small table in A1:I207."""
    excel = system(vba)
    excel.sheet.range("A1").value = small
    return excel
