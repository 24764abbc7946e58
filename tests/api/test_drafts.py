import numpy as np
import pytest

import formulafit


@pytest.mark.parametrize("known", [{}, {"base": "ln(age)"}])
def test_a_search_shows_its_front_as_it_goes_and_is_not_changed_by_that(known):
    random = np.random.default_rng(0)
    table = {"cement": random.uniform(200, 500, 60), "age": random.uniform(3, 90, 60)}
    table["strength"] = table["cement"] / 30 * np.log(table["age"]) + random.normal(0, 1, 60)
    options, drafts = {"work": 6000, "folds": 2, "jobs": 1, **known}, []
    model = formulafit.fit(table, "strength", preview=drafts.append, **options)
    assert model.text == formulafit.fit(table, "strength", **options).text
    assert len(drafts) >= 2
    # The folds show nothing, so the last draft is the outcome.
    assert [member.size for member in drafts[-1].front] == [member.size for member in model.front]
    first = drafts[0]
    errors = table["strength"] - first.predict(table)
    assert first.scores["train"]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.1)
    assert first.scores["train"]["r2"] > 0.8
