"""Any family as a scikit-learn regressor."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from formulafit.core.columns import Floats
from formulafit.core.dataset import Dataset
from formulafit.core.family import Context
from formulafit.core.formula import Const, Formula
from formulafit.core.groups import find_groups
from formulafit.core.settings import keywords, make_settings
from formulafit.core.table import describe_headers, make_dataset
from formulafit.fitting.front import Front
from formulafit.fitting.options import DEFAULT_FAMILY, FitOptions, SearchOptions
from formulafit.fitting.preparation import Prepared, find_constraints
from formulafit.fitting.procedure import fit_prepared, usable_family
from formulafit.fitting.scoring import scored

# scikit-learn allows no default that can be changed in place.
_DEFAULTS = {name: None if value == {} else value for name, value in vars(SearchOptions()).items()}


class FormulaRegressor(RegressorMixin, BaseEstimator):
    """Fits a formula to all the rows and columns that it is given; splitting is left to scikit-learn.

    The parameters are those of `formulafit.fit`. After `fit`, `model_` is the `Model`, ready to print, save or
    export. Columns without names are called x0, x1 and so on. A DataFrame's text columns are categories.
    """

    @keywords(SearchOptions, others=False)
    def __init__(
        self,
        family: str = DEFAULT_FAMILY,
        settings: Mapping[str, Any] | None = None,
        *,
        jobs: int | None = 1,
        **given: Any,
    ) -> None:
        if strange := given.keys() - _DEFAULTS.keys():
            raise TypeError(f"FormulaRegressor has no parameter {min(strange)!r}. A family's own go in `settings`.")
        self.__dict__.update(_DEFAULTS, family=family, settings=settings, jobs=jobs, **given)

    def fit(self, X: Any, y: Any) -> Self:
        options = FitOptions.of(**self.get_params())
        family = usable_family(options.family)
        settings: Any = make_settings(family.settings, options.settings, family.name)
        data = self._dataset(X, y)
        prepared = Prepared(replace(data, groups=find_groups(data)[0]), np.zeros(len(data), dtype=bool))
        if data.target.low == data.target.high:
            self.model_ = scored(
                Front.of(Formula(Const(float(data.y[0])))), prepared, origin="fitted", family=family.name
            )
        else:
            constraints = find_constraints(data, options)
            self.model_ = fit_prepared(prepared, family, settings, options, Context(constraints=constraints))
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        if _has_text(X):
            validate_data(self, X, reset=False, skip_check_array=True)
            return self.model_.predict(X.set_axis(self._headers(), axis=1))
        X = validate_data(self, X, reset=False, dtype=np.float64)
        return self.model_.predict(dict(zip(self._headers(), X.T, strict=True)))

    def _headers(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)]))

    def _dataset(self, X: Any, y: Any) -> Dataset:
        name, text = str(getattr(y, "name", None) or "y"), _has_text(X)
        if text:
            validate_data(self, X, y, skip_check_array=True)
            check_consistent_length(X, y)
            y = column_or_1d(y, warn=True)
        else:
            X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        headers = self._headers()
        while name in headers:
            name += "_"
        if text:
            return make_dataset(X.set_axis(headers, axis=1).assign(**{name: y}), name, inputs=headers, literal=True)[0]
        *inputs, target = describe_headers([*headers, name])
        return Dataset.of(inputs, target, dict(zip(headers, X.T.copy(), strict=True)), y.astype(np.float64))


def _has_text(X: Any) -> bool:
    return hasattr(X, "select_dtypes") and X.select_dtypes(exclude=["number", "bool"]).shape[1] > 0
