"""The steps that join the scores of all runs, a study's own and those that it takes from another."""

import json
from pathlib import Path

import pandas as pd

from giof.data.paths import checksum
from giof.errors import GiofError
from giof.report.gather import TIDY, joined, of_runs, run_frames
from giof.study.steps import Work


def reuse(work: Work) -> None:
    """Decide which runs are taken from the other study, and say why each of the rest is trained."""
    settings = work.settings
    prepared = [json.loads(path.read_bytes()) for path in work.every("prepare.json")]
    digests = {record["settings"]["dataset"]: record["details"]["digest"] for record in prepared}
    rows = []
    for run, obstacle in settings["obstacles"].items():
        dataset = run.partition("/")[0]
        if obstacle is None and digests[dataset] != settings["digests"][dataset]:
            obstacle = "its prepared data differ"
        rows.append({"run": run, "reused": obstacle is None, "reason": obstacle})
    table = pd.DataFrame(rows)
    table.to_csv(work.outputs["reused.csv"], index=False, lineterminator="\n")
    print(f"{table['reused'].sum()} of {len(table)} runs are taken from the study {settings['study']}.")
    for reason, runs in table.groupby("reason")["run"]:
        methods = dict.fromkeys(run.split("/")[2] for run in runs)
        print(f"  {len(runs)} of {', '.join(methods)} are made here: {reason}")


def collect(work: Work) -> None:
    """Write the study's tidy Parquet files."""
    frames = gathered(work)
    for name, frame in frames.items():
        frame.to_parquet(work.outputs[f"{name}.parquet"], index=False, compression="zstd")
    print(f"{len(frames['scores']):,} scores of {len(frames['runs'])} runs")


def gathered(work: Work) -> dict[str, pd.DataFrame]:
    """Join the scores among a job's inputs, and those that it reuses, in the order of its `runs`."""
    kinds = {dataset["name"]: dataset["kind"] for dataset in work.settings["datasets"]}
    records = [*work.every("evaluate.json"), *work.every("score_predictions.json")]
    parts = [run_frames(record, kinds) for record in records]
    if work.every("reused.csv"):
        reused = {name: reused_rows(work, name) for name in TIDY}
        parts.append(reused | {"runs": reused["runs"].assign(reused_from=Path(work.sources["reused"]).name)})
    return joined(parts, work.settings["runs"])


def reused_rows(work: Work, name: str) -> pd.DataFrame:
    """Read the rows of the reused runs from one of the other study's tidy files. Empty if it has no such file."""
    (record,) = (path for path in work.inputs if path.name.startswith("reuse-"))
    expected = json.loads(record.read_bytes())["settings"]["checksums"].get(f"{name}.parquet")
    if expected is None:
        return pd.DataFrame()
    path = Path(work.sources["reused"], f"{name}.parquet")
    if checksum(path) != expected:
        raise GiofError(f"{path} is not what its study wrote; restore it")
    decisions = pd.read_csv(work.input("reused.csv"))
    return of_runs(pd.read_parquet(path), list(decisions.loc[decisions["reused"], "run"]))
