"""A calibration's sheets, on which a checker can follow each step from the tests to the factors."""

from collections.abc import Sequence

from formulafit.analysis.safety import LEVELS
from formulafit.core.wording import symbols
from formulafit.core.wording.numbers import Number, count, digits, exact, fixed, live, whole
from formulafit.core.wording.tabular import Cell, Table, Tables
from formulafit.reports.safety import Safety


def safety_sheets(found: Safety, tables: Sequence[Table], shows_rows: bool) -> list[Table | Tables]:
    calibration = Tables("Calibration", [*tables, found.remarks])
    return [calibration, _steps(found), _tests(found)] if shows_rows else [calibration]


def _steps(found: Safety) -> Table:
    tests, rows = found.tests, list[list[Cell]]()

    def step(label: str, name: str, value: Number, formula: str, meaning: str) -> None:
        rows.append([label, live(value, f"Annex_{name}", formula), meaning])

    q_delta, q_rt, q = (fixed(value, 4) for value in tests.q)
    step("n", "n", count(len(tests.data)), "COUNT(Test_measured)", "tests")
    slope = "SUMPRODUCT(Test_measured,Test_predicted)/SUMSQ(Test_predicted)"
    step("b", "b", digits(tests.b, 5), slope, "slope of measured on predicted")
    step("V_δ", "V_delta", fixed(tests.v_delta, 4), "SQRT(EXP(VAR(Test_delta))-1)", "from the variance of Δ")
    step("V_rt", "V_rt", fixed(tests.v_rt, 4), "", "from the inputs' own scatter; a stored value")
    step("Q_δ", "Q_delta", q_delta, "SQRT(LN(Annex_V_delta^2+1))", "√ln(V_δ² + 1)")
    step("Q_rt", "Q_rt", q_rt, "SQRT(LN(Annex_V_rt^2+1))", "√ln(V_rt² + 1)")
    step("Q", "Q", q, "SQRT(LN(Annex_V_delta^2+Annex_V_rt^2+1))", "√ln(V_δ² + V_rt² + 1)")
    for level in LEVELS:
        name = level.name
        # TINV takes both tails.
        k_n = f"TINV({2 * (1 - level.probability):.3g},Annex_n-1)*SQRT(1+1/Annex_n)"
        step(f"k_n, {name}", f"k_{name}", fixed(tests.k_n(level)), k_n, f"t({level.probability}, n − 1)·√(1 + 1/n)")
        margin = f"IF(Annex_Q>0,({level.k_infinite}*Annex_Q_rt^2+Annex_k_{name}*Annex_Q_delta^2)/Annex_Q,0)"
        factor = f"Annex_b*EXP(-{margin}-Annex_Q^2/2)"
        meaning = f"b·exp(−{level.k_infinite}·Q_rt²/Q − k_n·Q_δ²/Q − Q²/2), to four digits"
        rounded = f"ROUND({factor},3-INT(LOG10({factor})))"
        step(f"Factor, {name}", name, whole(tests.factor(level)), rounded, meaning)
        below = f"SUMPRODUCT((Test_measured<Test_{name})*1)"
        step(f"Tests below, {name}", f"below_{name}", count(tests.below(level)), below, "")
    summary = "Each step as a formula of the sheet Tests. Calculator and Calibration keep their factors if you edit it."
    return Table("Working", [summary], ["Step", "Value", "Meaning"], rows)


def _tests(found: Safety) -> Table:
    tests, target = found.tests, found.model.target
    amounts = [("measured", tests.data.y, ""), ("predicted", tests.predicted, "")]
    amounts += [(x.name, tests.factor(x) * tests.predicted, f"Annex_{x.name}*{{Test_predicted}}") for x in LEVELS]
    columns: dict[Cell, list[Cell]] = {"Row": [*map(exact, tests.data.rows.tolist())]}
    for name, values, formula in amounts:
        heading = symbols.in_unit(name.capitalize(), target)
        columns[heading] = [live(digits(value), f"Test_{name}", formula) for value in values.tolist()]
    ratio = "{Test_measured}/{Test_predicted}"
    columns["Measured/predicted"] = [live(fixed(value), "", ratio) for value in tests.data.y / tests.predicted]
    columns["Δ = ln(ratio/b)"] = [live(fixed(value), "Test_delta", f"LN({ratio}/Annex_b)") for value in tests.deltas]
    return Table("Tests", [found.how], list(columns), list(zip(*columns.values(), strict=True)))
