import numpy as np
import pandas as pd
import pytest

import formulafit
from formulafit.reports import html, tex
from formulafit.reports.blocks import Figure
from formulafit.reports.regression import regression_section
from formulafit.study.single import findings_on


def test_the_section_has_the_tests_and_contours_of_the_formula():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 2, (40, 3)), columns=["a", "b", "c"]).assign(kind=["<p>", "q"] * 20)
    table["y"] = 9 * table.a * table.b + 4 * table.c**2 + 3 * (table.kind == "q") + rng.normal(0, 0.1, 40)
    model = formulafit.fit(table, "y", "rsm", test_fraction=0)
    *blocks, figure = regression_section(findings_on(model, None))
    ratio = f"{formulafit.anova(model)['F']['a*c']:#.4g}"
    assert ratio in html.page("", blocks, {}) and ratio in tex.document("", blocks, {})
    assert isinstance(figure, Figure)
    *panels, _ = figure.draw().axes
    assert len(panels) == 3
    for axes in panels:
        across, up = (label.replace("$", "") for label in (axes.get_xlabel(), axes.get_ylabel()))
        lines = axes.collections[-1]
        drawn = [(level, p.vertices) for level, p in zip(lines.levels, lines.get_paths(), strict=True) if len(p)]
        assert len(drawn) > 3
        for level, points in drawn:
            rows = {c.header: c.typical for c in model.used} | {across: points[:, 0], up: points[:, 1]}
            assert model.predict(pd.DataFrame(rows)) == pytest.approx(level, abs=0.01)
