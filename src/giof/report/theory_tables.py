"""Tables 2 and 3: identifiability, and the residuals of the theory's checks."""

import math

import pandas as pd

from giof.report.summary import where
from giof.report.tables import Bold, ReportTable, rows_of, spread

#: The format of the errors, by the covariance of the probes.
ERROR_FORMATS = {"isotropic": ".2e", "singular": ".3f"}


def table2(identifiability: pd.DataFrame, note: str) -> ReportTable:
    """Give a row to each number of probes, with the rank and the recovery error under both covariances."""
    summaries = []
    rank_columns = {}
    error_columns = {}
    for covariance, spec in ERROR_FORMATS.items():
        summary = by_probes(identifiability, covariance)
        summaries.append(summary.add_prefix(f"{covariance}_"))
        ranks = [f"{row.rank_min}\N{EN DASH}{row.rank_max}" for row in summary.itertuples()]
        errors = [spread(row.error_mean, row.error_sd, spec) or "NaN" for row in summary.itertuples()]
        rank_columns[f"{covariance.title()} rank"] = ranks
        error_columns[f"{covariance.title()} error"] = errors
    values = pd.concat(summaries, axis=1).reset_index()
    columns = {"Probes": [str(count) for count in values["probes"]], **rank_columns, **error_columns}

    caption = (
        "Recovery of the adapter's coefficients from noiseless probes. Singular probes never excite half of the nodes. "
        "A rank is that of the probe Gram matrix, from its lowest to its highest over the seeds. An error is the "
        "relative squared error of the coefficients, as mean ± sample standard deviation."
    )
    return ReportTable(caption, note, values, list(columns), rows_of(list(columns.values())))


def table3(residuals: pd.DataFrame, note: str) -> ReportTable:
    """Give a row to each check, with its largest residual and whether that passes."""
    values = residuals[["check", "residual", "tolerance"]].assign(
        status=residuals["passed"].map({True: "Pass", False: "Fail"})
    )
    rows = []
    for row in values.itertuples():
        status = Bold(row.status) if row.status == "Fail" else row.status
        rows.append([row.check, _residual(row.residual), f"{row.tolerance:.0e}", status])

    caption = (
        "The largest residual of each invariant and bound, over all seeds and scales. A bound's residual is the most "
        "by which it is exceeded, so 0 means that it never is. The first six checks are the paper's; the rest are ours."
    )
    return ReportTable(caption, note, values, ["Check", "Maximum residual", "Tolerance", "Status"], rows)


def by_probes(identifiability: pd.DataFrame, covariance: str) -> pd.DataFrame:
    """Sum up the seeds of one covariance, for each number of probes. One error that is NaN makes the mean so."""
    seeds = where(identifiability, covariance=covariance).groupby("probes")
    summary = {
        "rank_min": seeds["rank"].min(),
        "rank_max": seeds["rank"].max(),
        "error_mean": seeds["error"].mean(skipna=False),
        "error_sd": seeds["error"].std(skipna=False),
    }
    return pd.DataFrame(summary)


def _residual(value: float) -> str:
    if math.isnan(value):
        return "NaN"
    return f"{value:.2e}" if value else "0"
