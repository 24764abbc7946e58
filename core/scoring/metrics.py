"""Scores of predictions against measurements."""

from typing import NamedTuple

import numpy as np

from formulafit.core.columns import Floats

Scores = dict[str, float]
# In the ln error, a prediction counts as at least this share of the measurement.
LEAST_SHARE = 0.1


class Metric(NamedTuple):
    label: str
    definition: str


# y is measured and p predicted.
METRICS = {
    "r2": Metric("R²", "1 - Σ(y-p)²/Σ(y-ȳ)², also called NSE"),
    "rmse": Metric("RMSE", "square root of the MSE"),
    "mae": Metric("MAE", "mean of |y-p|"),
    "mape": Metric("MAPE (%)", "100 × mean of |y-p|/|y|, over rows where y is not 0"),
    "r": Metric("r", "Pearson's correlation; blind to bias"),
    "r_squared": Metric("r²", "the square of r; blind to bias, so never a stand-in for R²"),
    "rse": Metric("RSE", "1 - R²"),
    "sse": Metric("SSE", "Σ(y-p)²"),
    "mse": Metric("MSE", "mean of (y-p)²"),
    "rrmse": Metric("RRMSE", "RMSE/|ȳ|"),
    "performance_index": Metric("Performance index", "RRMSE/(1 + r); good below 0.2"),
    "a20": Metric("a20", "share of rows with 0.8 ≤ y/p ≤ 1.2"),
    "k": Metric("k", "Σyp/Σy²; good from 0.85 to 1.15"),
    "k_prime": Metric("k′", "Σyp/Σp²; good from 0.85 to 1.15"),
    "r0_squared": Metric("R0²", "1 - Σ(y-k′p)²/Σ(y-ȳ)²"),
    "rm": Metric("Rm", "r²·(1 - √|r² - R0²|); good above 0.5"),
    "ratio_mean": Metric("Mean y/p", "measured/predicted, for a positive target, over rows where p is above 0"),
    "ratio_cov": Metric("CoV of y/p", "its sample standard deviation over its mean"),
    "ratio_fractile": Metric("5% fractile of y/p", "the ratio that 5% of those rows fall below"),
    "unsafe": Metric("Unsafe (%)", "share of rows with p above y, for a positive target"),
    "ln_error": Metric("ln error", "root mean square of ln(y/p), with p taken as at least y/10"),
    "rows": Metric("Rows", "rows scored"),
    "undefined": Metric("Undefined rows", "rows without a prediction; each counts as a blind guess"),
    "mape_left_out": Metric("Rows not in MAPE", "rows where y is 0"),
    "ratio_left_out": Metric("Rows not in y/p", "rows of a positive target where p is 0 or less"),
}
COUNTS = ("rows", "undefined", "mape_left_out", "ratio_left_out")
# Those that only a positive target has.
RELATIVE = ("ratio_mean", "ratio_cov", "ratio_fractile", "unsafe", "ln_error", "ratio_left_out")


def in_sheet_order(metrics: dict[str, Metric]) -> dict[str, Metric]:
    """Worksheets refer to scores by position, and some were made without the relative ones, so those come last."""
    return dict(sorted(metrics.items(), key=lambda item: item[0] in RELATIVE))


def score(measured: Floats, predicted: Floats) -> Scores:
    """Every entry of `METRICS`. An undefined score is NaN. The order of the rows changes no digit."""
    order = np.lexsort((predicted, measured))
    y, defined = measured[order], np.isfinite(predicted[order])
    p = with_guesses(y, predicted[order])
    n, nonzero = np.float64(len(y)), y != 0
    with np.errstate(all="ignore"):
        dy, dp = _centred(y), _centred(p)
        sse, spread = np.sum((y - p) ** 2), np.sum(dy**2)
        r = np.clip(np.sum(dy * dp) / np.sqrt(spread) / np.sqrt(np.sum(dp**2)), -1, 1)
        rrmse = np.sqrt(sse / n) / abs(y.sum() / n)
        k_prime = np.sum(y * p) / np.sum(p**2)
        r0_squared = 1 - np.sum((y - k_prime * p) ** 2) / spread
        found = {
            "r2": 1 - sse / spread,
            "rmse": np.sqrt(sse / n),
            "mae": np.abs(y - p).sum() / n,
            "mape": 100 * np.abs((y - p) / y)[nonzero].sum() / nonzero.sum(),
            "r": r,
            "r_squared": r**2,
            "rse": sse / spread,
            "sse": sse,
            "mse": sse / n,
            "rrmse": rrmse,
            "performance_index": rrmse / (1 + r),
            "a20": np.sum((y / p >= 0.8) & (y / p <= 1.2)) / n,
            "k": np.sum(y * p) / np.sum(y**2),
            "k_prime": k_prime,
            "r0_squared": r0_squared,
            "rm": r**2 * (1 - np.sqrt(abs(r**2 - r0_squared))),
        }
        found |= _relative(y, p)
    counts = {"rows": len(y), "undefined": int((~defined).sum()), "mape_left_out": int((~nonzero).sum())}
    counts["ratio_left_out"] = int((p <= 0).sum() * (y > 0).all())
    scores = {name: float(value) if np.isfinite(value) else np.nan for name, value in found.items()} | counts
    return {name: scores[name] for name in METRICS}


def _relative(y: Floats, p: Floats) -> Scores:
    found = dict.fromkeys(RELATIVE, np.nan)
    if len(y) and (y > 0).all() and np.isfinite(p).all():
        found |= {"unsafe": 100 * np.mean(p > y), "ln_error": np.sqrt(np.mean(ln_errors(y, p) ** 2))}
        if len(ratio := y[p > 0] / p[p > 0]) > 1:
            found |= {"ratio_mean": ratio.mean(), "ratio_cov": ratio.std(ddof=1) / ratio.mean()}
            found["ratio_fractile"] = float(np.quantile(ratio, 0.05))
    return found


def ln_errors(y: Floats, p: Floats) -> Floats:
    """ln(measured/predicted) for a positive target. The floor gives a prediction of 0 or less an error too."""
    return np.log(y / np.maximum(p, LEAST_SHARE * y))


def with_guesses(y: Floats, p: Floats) -> Floats:
    """A row without a prediction misses as a measurement picked at random would, and by the others' RMSE at least."""
    defined = np.isfinite(p)
    if defined.all() or not defined.any():
        return p
    with np.errstate(over="ignore"):
        miss = np.maximum(np.hypot(y - y.mean(), y.std()), np.sqrt(np.mean((y - p)[defined] ** 2)))
    return np.where(defined, p, y - np.copysign(miss, y - y.mean()))


def _centred(values: Floats) -> Floats:
    # The mean of equal numbers can differ from them by rounding, which would pass for spread.
    return values - values.mean() if len(values) and np.ptp(values) else np.zeros_like(values)
