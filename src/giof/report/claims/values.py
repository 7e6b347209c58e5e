"""The claims that are single published numbers."""

from collections.abc import Iterator, Sequence
from itertools import product

from giof.protocol import LEVEL, SUBJECT
from giof.report.bootstrap import estimate
from giof.report.claims.verdicts import (
    BY_CONSTRUCTION,
    INCONCLUSIVE,
    NOT_COMPARABLE,
    NOT_REPRODUCED,
    REPRODUCED,
    Claim,
    Evidence,
    with_headline,
    within,
)
from giof.report.names import DatasetLabel, method_name, percent
from giof.report.summary import over_seeds, where
from giof.report.tables import spread

#: How far a MAE on the full data may be from the published one, as a share of that.
MAE_MARGIN = 0.05
#: A relative squared error under this is rounding alone.
ROUNDING = 1e-20


def table2(evidence: Evidence) -> list[Claim]:
    claims = []
    for (covariance, probes), trials in evidence.frames["identifiability"].groupby(["covariance", "probes"]):
        mean, deviation = evidence.published["table2"]["error"][covariance][str(probes)]
        ours, spec = trials["error"].mean(), ".2e" if mean < ROUNDING else ".3f"
        if mean < ROUNDING:
            verdict = REPRODUCED if ours < ROUNDING else NOT_REPRODUCED
        else:
            away = abs(ours - mean) / deviation
            verdict = REPRODUCED if away <= 1 else INCONCLUSIVE if away <= 2 else NOT_REPRODUCED
        texts = spread(mean, deviation, spec), spread(ours, trials["error"].std(), spec)
        claims.append(Claim("Table 2: recovery error", f"{probes} {covariance} probes", *texts, "", verdict))
    return with_headline(claims, "Table 2: recovery errors", "", _agreeing(claims))


def table3(evidence: Evidence) -> list[Claim]:
    ours, claims = evidence.frames["residuals"].set_index("check"), []
    for check, residual in evidence.published["table3"].items():
        verdict = REPRODUCED if ours.loc[check, "passed"] else NOT_REPRODUCED
        claims.append(
            Claim("Table 3: residual", check, f"{residual:.3g}", f"{ours.loc[check, 'residual']:.3g}", "", verdict)
        )
    return with_headline(claims, "Table 3: residuals within the tolerance", "", _agreeing(claims))


def maes(evidence: Evidence) -> Iterator[Claim]:
    published = evidence.published
    for dataset, share in product(evidence.datasets, evidence.shares):
        for method in (method for method in [*published["baselines"], SUBJECT] if method in evidence.methods):
            theirs = published["table1"].get(method, {}).get(dataset.paper_column, {}).get(str(share))
            yield _mae(evidence, "Table 1", dataset, share, method, "regional", theirs)
    dataset, share = evidence.datasets[0], evidence.shares[0]
    same_setting = {"dataset": dataset.paper_column, "share": share} == published["table4_setting"]
    ablated = [*evidence.ablations, SUBJECT] if evidence.ablations else []
    for method, pattern in product(ablated, ("regional", "sensor", "point")):
        theirs = published["table4"].get(method, {}).get(f"{pattern}_mae") if same_setting else None
        yield _mae(evidence, "Table 4", dataset, share, method, pattern, theirs)


def design_targets(evidence: Evidence) -> Iterator[Claim]:
    """Numbers that our design was fitted to, so that a match is no evidence."""
    for covariance, ranks in evidence.frames["identifiability"].groupby("covariance")["rank"]:
        theirs = evidence.published["table2"]["rank"][covariance]
        ours = " to ".join(map(str, sorted({ranks.min(), ranks.max()})))
        verdict = BY_CONSTRUCTION if ours == str(theirs) else NOT_REPRODUCED
        yield Claim("Table 2: rank", f"{covariance} probes", str(theirs), ours, "", verdict)
    dataset, rows = evidence.datasets[0], evidence.published["table1"] | evidence.published["table4"]
    counts = where(evidence.frames["runs"], dataset=dataset.name).groupby("method", sort=False)["parameters"].mean()
    for method in (method for method in counts.index if method in rows):
        texts = f"{rows[method]['parameters_k']:.2f} on PEMS-BAY", f"{counts[method] / 1e3:.2f} on {dataset.label}"
        # FreeEdge's count follows the number of edges, and the paper's graph is not ours.
        verdict = NOT_COMPARABLE if method == "free_edge" else BY_CONSTRUCTION
        yield Claim("Parameters (K)", method_name(method), *texts, "", verdict)


def _mae(
    evidence: Evidence,
    table: str,
    dataset: DatasetLabel,
    share: float,
    method: str,
    pattern: str,
    theirs: Sequence[float] | None,
) -> Claim:
    run = {"dataset": dataset.name, "share": share, "method": method, "pattern": pattern, "level": LEVEL}
    ours = spread(*over_seeds(where(evidence.frames["scores"], **run), "mae", [method]).iloc[0])
    names = f"{table}: {pattern} MAE of {method_name(method)}", f"{dataset.label}, {percent(share)} of days"
    if theirs is None:
        return Claim(*names, "", ours, "", "")
    if dataset.kind != "full":
        return Claim(*names, spread(theirs[0], theirs[1]), ours, "", NOT_COMPARABLE)
    found = estimate(where(evidence.frames["days"], **run), lambda mae: mae[method])
    verdict = within(found, theirs[0] * (1 - MAE_MARGIN), theirs[0] * (1 + MAE_MARGIN))
    return Claim(*names, spread(theirs[0], theirs[1]), ours, found.interval(".3f"), verdict)


def _agreeing(claims: list[Claim]) -> str:
    return f"{sum(claim.verdict == REPRODUCED for claim in claims)} of {len(claims)} agree"
