"""The paired differences between the scores of two studies, and the reasons why some cannot be paired."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from giof.protocol import SUBJECT
from giof.report.bootstrap import Estimate, interval_note, resampled_maes
from giof.report.names import DatasetLabel, condition_name, dagger_notes, data_note, method_name, percent
from giof.report.summary import at_table_levels, where
from giof.report.tables import ReportTable, markdown_text, to_markdown

_CONDITION = ["pattern", "level"]


@dataclass(frozen=True)
class ScoredStudy:
    """What a comparison needs to know of a finished study."""

    name: str
    scores: pd.DataFrame
    days: pd.DataFrame
    #: The label and the digest of the prepared data, by the name of each data set.
    datasets: Mapping[str, DatasetLabel]
    digests: Mapping[str, str]
    window: int


def compare(first: ScoredStudy, second: ScoredStudy) -> str:
    """Give, as Markdown, a table of the second study's MAEs against the first's, and a list of what is left out."""
    values: list[dict[str, object]] = []
    left_out: list[str] = []
    for dataset in dict.fromkeys([*first.datasets, *second.datasets]):
        obstacle = _obstacle(first, second, dataset)
        if obstacle is None:
            rows = list(_differences(first, second, dataset))
            values += rows
            obstacle = None if rows else _nothing_in_common(first, second, dataset)
        if obstacle is None:
            left_out += _unpaired(first, second, dataset, pd.DataFrame(rows))
        else:
            left_out.append(f"{dataset}: {obstacle}.")

    if values:
        paragraphs = [to_markdown(_table(first, second, pd.DataFrame(values))).rstrip()]
    else:
        paragraphs = [markdown_text(f"No score of {second.name} can be paired with one of {first.name}.")]
    if left_out:
        paragraphs += ["Not compared:", "\n".join(f"- {markdown_text(reason)}" for reason in left_out)]
    return "\n\n".join(paragraphs)


def _obstacle(first: ScoredStudy, second: ScoredStudy, dataset: str) -> str | None:
    """Say why two studies did not hide the same readings of a data set. None if they did."""
    for study, other in ((first, second), (second, first)):
        if dataset not in other.datasets:
            return f"only {study.name} has this data set"
    if first.digests[dataset] != second.digests[dataset]:
        return "the prepared data differ, in their readings, sensors, locations or distances"
    if first.window != second.window:
        return f"the masks differ, since a `window` has {first.window} steps in one and {second.window} in the other"

    first_masks = _masks(first, dataset)
    second_masks = _masks(second, dataset)
    first_count = first_masks["mask"].nunique()
    second_count = second_masks["mask"].nunique()
    if first_count != second_count:
        return f"the masks differ, since `evaluation.masks` is {first_count} in one and {second_count} in the other"
    both = first_masks.merge(second_masks, on=[*_CONDITION, "mask"])
    same_masks = both["mask_digest_x"].equals(both["mask_digest_y"])
    conditions = both[_CONDITION].drop_duplicates()
    if _test_days(first, dataset, conditions) != _test_days(second, dataset, conditions):
        return "other days were scored, so the code of the splits or of the masks has changed"
    return None if same_masks else "the masks differ under the same settings, so the code that draws them has changed"


def _masks(study: ScoredStudy, dataset: str) -> pd.DataFrame:
    return where(study.scores, dataset=dataset)[[*_CONDITION, "mask", "mask_digest"]].drop_duplicates()


def _test_days(study: ScoredStudy, dataset: str, conditions: pd.DataFrame) -> set[pd.Timestamp]:
    return set(where(study.days, dataset=dataset).merge(conditions)["day"])


def _differences(first: ScoredStudy, second: ScoredStudy, dataset: str) -> Iterator[dict[str, object]]:
    """Pair each method of the second study with itself in the first, or with GIOF if the first lacks it."""
    first_days = at_table_levels(where(first.days, dataset=dataset))
    second_days = at_table_levels(where(second.days, dataset=dataset))
    first_methods = set(first.scores["method"])
    by_setting = second_days.groupby(["share", "method", *_CONDITION], sort=False)
    for (share, method, pattern, level), second_sums in by_setting:
        setting = {"share": share, "pattern": pattern, "level": level}
        partner = method if method in first_methods else SUBJECT
        first_sums = where(first_days, method=partner, **setting)
        if first_sums.empty:
            continue
        maes = resampled_maes(pd.concat([first_sums.assign(method="first"), second_sums.assign(method="second")]))
        yield {
            "dataset": dataset,
            **setting,
            "first_method": partner,
            "second_method": method,
            "first_mae": maes["first"].iloc[0],
            "second_mae": maes["second"].iloc[0],
            **Estimate.of(maes["second"] - maes["first"]).columns("difference"),
        }


def _nothing_in_common(first: ScoredStudy, second: ScoredStudy, dataset: str) -> str:
    shares = []
    for study in (first, second):
        found = sorted(set(where(study.scores, dataset=dataset)["share"]))
        shares.append(f"{study.name} on {' and '.join(map(percent, found))}")
    return f"the masks are the same, but no method was trained on the same share of the days: {', '.join(shares)}"


def _unpaired(first: ScoredStudy, second: ScoredStudy, dataset: str, paired: pd.DataFrame) -> Iterator[str]:
    """List the methods of each study that have no partner at some share."""
    for study, column in ((first, "first_method"), (second, "second_method")):
        for share, methods in where(study.scores, dataset=dataset).groupby("share")["method"]:
            partnered = set(where(paired, share=share)[column])
            alone = [method for method in methods.unique() if method not in partnered]
            if alone:
                yield f"{dataset}, {percent(share)} of days: only {study.name} has {', '.join(alone)}."


def _table(first: ScoredStudy, second: ScoredStudy, values: pd.DataFrame) -> ReportTable:
    rows = []
    for row in values.itertuples():
        name = method_name(row.second_method)
        if row.first_method != row.second_method:
            name += f" against {method_name(row.first_method)}"
        difference = Estimate(row.difference, row.difference_low, row.difference_high)
        rows.append(
            [
                second.datasets[row.dataset].with_unit,
                percent(row.share),
                name,
                condition_name(row.pattern, row.level),
                f"{row.first_mae:.3f}",
                f"{row.second_mae:.3f}",
                difference.text("+.3f"),
            ]
        )

    caption = (
        f"Test MAE in two studies, under the same masks. A negative difference means that {second.name} is better."
    )
    header = ["Data set", "Training days", "Method", "Hidden", first.name, second.name, "Difference"]
    names = list(values["dataset"].unique())
    notes = [interval_note(where(second.days, dataset=names)), *dagger_notes(values["second_method"])]
    if not values["first_method"].equals(values["second_method"]):
        notes.insert(0, f"A method that only {second.name} has is set against GIOF in {first.name}.")
    return ReportTable(caption, data_note([second.datasets[name] for name in names]), values, header, rows, notes)
