import math
import random

import numpy as np
import pytest

from formulafit.core.wording.numbers import count, digits, exact, fixed, number, whole, with_spread
from formulafit.core.wording.tabular import Table, stacked


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (fixed(-0.0001), "0.000"),
        (fixed(-123456.7), "−123,457"),
        (fixed(-3e9), "−3.00e9"),
        (fixed(math.nan), "–"),
        (digits(2e-5), "2.000e−5"),
        (with_spread(digits(7.284, 3), 0.361), "7.28 ± 0.36"),
        (digits(0.5), "0.5000"),
        (digits(1234.5678), "1,235"),
        (digits(999.96), "1000"),
        (digits(2e-9, 1), "2e−9"),
        (digits(math.inf), "–"),
        (exact(1234567.0), "1.23457e6"),
        (count(1030.0), "1,030"),
        (with_spread(fixed(0.8512), 0.0204), "0.851 ± 0.020"),
    ],
)
def test_numbers_are_written_as_a_page_shows_them(written, text):
    assert written.text == text


def test_every_digit_of_a_constant_reads_back():
    chance = random.Random(0)
    for _ in range(500):
        value = round(chance.uniform(-10, 10), chance.randrange(17)) * 10.0 ** chance.randrange(-30, 30)
        assert float(number(value)) == float(str(whole(value))) == value
    assert [number(x) for x in (250000, 1234567, 2.7e7, -2e14)] == ["250000", "1234567", "2.7e7", "-2e14"]


def test_a_table_gives_text_to_a_terminal_and_numbers_to_a_sheet():
    table = Table("T", ["Why."], ["a", "b"], [["x", fixed(-0.12345)], [True, np.int64(3), None], ["short"]])
    assert table.numeric == [False, True, False]
    assert table.texts() == [["a", "b", ""], ["x", "-0.123", ""], ["True", "3", ""], ["short", "", ""]]
    assert stacked([table.only([1]), Table("Notes", ["None."], (), ())]) == [
        *(["T"], ["Why."], ["b"], [-0.12345], [3.0], [""]),
        *([""], ["Notes"], ["None."]),
    ]
