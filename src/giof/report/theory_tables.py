"""Tables 2 and 3: identifiability, and the residuals of the theory's checks."""

import math

import pandas as pd

from giof.report.tables import Bold, Table, spread

_ERROR_FORMATS = {"isotropic": ".2e", "singular": ".3f"}


def table2(identifiability: pd.DataFrame, note: str) -> Table:
    """One row per number of probes."""
    summaries = {name: _summary(identifiability[identifiability["covariance"] == name]) for name in _ERROR_FORMATS}
    values = pd.concat([summary.add_prefix(f"{name}_") for name, summary in summaries.items()], axis=1).reset_index()
    shown = {"Probes": values["probes"].astype(str).tolist()}
    for name, summary in summaries.items():
        shown[f"{name.title()} rank"] = [f"{row.rank_min}\N{EN DASH}{row.rank_max}" for row in summary.itertuples()]
    for name, summary in summaries.items():
        errors = [spread(row.error_mean, row.error_sd, _ERROR_FORMATS[name]) for row in summary.itertuples()]
        shown[f"{name.title()} error"] = [error or "NaN" for error in errors]
    caption = (
        "Recovery of the adapter's coefficients from noiseless probes. Singular probes never excite half of the nodes. "
        "A rank is that of the probe Gram matrix, from its lowest to its highest over the seeds. An error is the "
        "relative squared error of the coefficients, as mean ± sample standard deviation."
    )
    return Table(caption, note, values, pd.DataFrame(shown))


def table3(residuals: pd.DataFrame, note: str) -> Table:
    """One row per check."""
    status = residuals["passed"].map({True: "Pass", False: "Fail"})
    shown = {
        "Check": residuals["check"],
        "Maximum residual": residuals["residual"].map(_residual),
        "Tolerance": residuals["tolerance"].map("{:.0e}".format),
        "Status": pd.Series([Bold(word) if word == "Fail" else word for word in status], status.index, object),
    }
    caption = (
        "The largest residual of each invariant and bound, over all seeds and scales. A bound's residual is the most "
        "by which it is exceeded, so 0 means that it never is. The first six checks are the paper's; the rest are ours."
    )
    return Table(
        caption, note, residuals[["check", "residual", "tolerance"]].assign(status=status), pd.DataFrame(shown)
    )


def _summary(runs: pd.DataFrame) -> pd.DataFrame:
    rank, error = (runs.groupby("probes")[column] for column in ("rank", "error"))
    return pd.DataFrame(
        {
            "rank_min": rank.min(),
            "rank_max": rank.max(),
            "error_mean": error.mean(skipna=False),
            "error_sd": error.std(skipna=False),
        }
    )


def _residual(value: float) -> str:
    if math.isnan(value):
        return "NaN"
    return f"{value:.2e}" if value else "0"
