"""The claims that are single published numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from giof.protocol import LEVEL, SUBJECT
from giof.report.bootstrap import Estimate, resampled_maes
from giof.report.claims.comparisons import ABLATION_PATTERNS
from giof.report.claims.verdicts import (
    BY_CONSTRUCTION,
    NOT_COMPARABLE,
    NOT_REPRODUCED,
    REPRODUCED,
    Claim,
    Reproduction,
    Support,
    verdict,
    with_headline,
    within,
)
from giof.report.names import DatasetLabel, method_name, percent
from giof.report.summary import over_seeds, where
from giof.report.tables import spread
from giof.report.theory_tables import ERROR_FORMATS, by_probes

#: How far a MAE on the full data may be from the published one, as a share of that.
MAE_MARGIN = 0.05
#: A relative squared error under this is rounding alone.
ROUNDING = 1e-20


def table2(study: Reproduction) -> list[Claim]:
    """Judge the recovery errors: one row for each number of isotropic probes, and one for the singular probes."""
    published = study.published["table2"]["error"]
    claims = []
    for probes, ours in by_probes(study.identifiability, "isotropic").iterrows():
        theirs = published["isotropic"][str(probes)]
        found = (ours["error_mean"], ours["error_sd"])
        claims.append(_recovery(f"{probes} isotropic probes", "isotropic", theirs, found, found[0] < ROUNDING))

    # More singular probes excite no further node, so all counts give one error. Should ours differ, the worst counts.
    mean, deviation = published["singular"]
    singular = by_probes(study.identifiability, "singular")
    distances = (singular["error_mean"] - mean).abs().fillna(float("inf")) / deviation
    ours = singular.loc[distances.idxmax()]
    support: Support = None
    if distances.max() <= 1:
        support = True
    elif distances.max() > 2:
        support = False
    found = (ours["error_mean"], ours["error_sd"])
    claims.append(_recovery("any number of singular probes", "singular", published["singular"], found, support))
    return with_headline(claims, "Table 2: recovery errors", _agreeing(claims))


def table3(study: Reproduction) -> list[Claim]:
    """Judge each residual that the paper lists by our tolerance."""
    residuals = study.residuals.set_index("check")
    claims = []
    for check, theirs in study.published["table3"].items():
        ours = residuals.loc[check]
        judged = verdict(bool(ours["passed"]), reproduces=True)
        claims.append(Claim("Table 3: residual", check, f"{theirs:.3g}", f"{ours['residual']:.3g}", verdict=judged))
    return with_headline(claims, "Table 3: residuals within the tolerance", _agreeing(claims))


def table1_maes(study: Reproduction) -> Iterator[Claim]:
    """Set the MAE of each of the paper's methods in Table 1 beside the published one."""
    methods = [method for method in (*study.published["baselines"], SUBJECT) if method in study.methods]
    for dataset, share, method in product(study.datasets, study.shares, methods):
        by_share = study.published["table1"].get(method, {}).get(dataset.paper_column, {})
        yield _mae(study, "Table 1", dataset, share, method, "regional", by_share.get(str(share)))


def table4_maes(study: Reproduction) -> Iterator[Claim]:
    """Set the MAEs of each of the paper's ablations beside the published ones."""
    published = study.published["table4"]
    dataset = study.datasets[0]
    share = study.shares[0]
    same_setting = study.published["table4_setting"] == {"dataset": dataset.paper_column, "share": share}
    ablations = [method for method in study.ablations if method in published]
    if not ablations:
        return
    for method, pattern in product([*ablations, SUBJECT], ABLATION_PATTERNS):
        theirs = published[method][f"{pattern}_mae"] if same_setting and method in published else None
        yield _mae(study, "Table 4", dataset, share, method, pattern, theirs)


def ranks(study: Reproduction) -> Iterator[Claim]:
    """List Table 2's ranks. Our design was fitted to them, so a match is no evidence."""
    for covariance, found in study.identifiability.groupby("covariance")["rank"]:
        theirs = str(study.published["table2"]["rank"][covariance])
        ours = " to ".join(map(str, sorted({found.min(), found.max()})))
        judged = BY_CONSTRUCTION if ours == theirs else NOT_REPRODUCED
        yield Claim("Table 2: rank", f"{covariance} probes", theirs, ours, verdict=judged, group="Table 2: ranks")


def parameter_counts(study: Reproduction) -> Iterator[Claim]:
    """List the numbers of parameters. Our design was fitted to these too."""
    dataset = study.datasets[0]
    published = study.published["table1"] | study.published["table4"]
    runs = where(study.frames.runs, dataset=dataset.name, method=list(published))
    for method, count in runs.groupby("method", sort=False)["parameters"].mean().items():
        yield Claim(
            "Parameters (K)",
            setting=method_name(method),
            paper=f"{published[method]['parameters_k']:.2f} on PEMS-BAY",
            ours=f"{count / 1e3:.2f} on {dataset.label}",
            # FreeEdge's count follows the number of edges, and the paper's graph is not ours.
            verdict=NOT_COMPARABLE if method == "free_edge" else BY_CONSTRUCTION,
            group="Parameters (K)",
            method=method,
        )


def _recovery(setting: str, covariance: str, theirs: Sequence[float], ours: Sequence[float], support: Support) -> Claim:
    spec = ERROR_FORMATS[covariance]
    return Claim(
        "Table 2: recovery error",
        setting,
        paper=spread(theirs[0], theirs[1], spec),
        ours=spread(ours[0], ours[1], spec) or "NaN",
        verdict=verdict(support, reproduces=True),
    )


def _mae(
    study: Reproduction,
    table: str,
    dataset: DatasetLabel,
    share: float,
    method: str,
    pattern: str,
    theirs: Sequence[float] | None,
) -> Claim:
    selection = {"dataset": dataset.name, "share": share, "method": method, "pattern": pattern, "level": LEVEL}
    summary = over_seeds(where(study.frames.scores, **selection), "mae", [method])
    claim = Claim(
        f"{table}: MAE of {method_name(method)}",
        setting=f"{dataset.label}, {percent(share)} of days, {pattern}",
        ours=spread(*summary.loc[method]),
        group=f"{table}: MAE",
        method=method,
    )
    if theirs is None:
        return claim
    mean, deviation = theirs
    claim = replace(claim, paper=spread(mean, deviation))
    if not dataset.is_the_papers:
        return replace(claim, verdict=NOT_COMPARABLE)
    found = Estimate.of(resampled_maes(where(study.frames.days, **selection))[method])
    support = within(found, mean * (1 - MAE_MARGIN), mean * (1 + MAE_MARGIN))
    return replace(claim, interval=found.interval(".3f"), verdict=verdict(support, reproduces=True))


def _agreeing(claims: list[Claim]) -> str:
    return f"{sum(claim.verdict == REPRODUCED for claim in claims)} of {len(claims)} agree"
