"""The steps that write the tables, the claims and the headline results, or print one row."""

import json
from pathlib import Path

import pandas as pd

from giof.errors import GiofError
from giof.report import benchmark, networks
from giof.report import table1 as first
from giof.report import table4 as fourth
from giof.report import theory_tables as theory
from giof.report.claims.table import claims_table
from giof.report.claims.verdicts import Reproduction
from giof.report.headline import headline_results, write_headline
from giof.report.names import DatasetLabel
from giof.report.summary import TidyFrames
from giof.report.tables import to_markdown, write_table
from giof.report.trials import convergence_table, sweep_table, tuning_table
from giof.report.variants import variants_table
from giof.study.steps import Work
from giof.study.steps.scores import gathered


def table1(work: Work) -> None:
    """Write Table 1."""
    settings = work.settings
    table = first.table1(_tidy(work), frame(work, "cost"), datasets(work), settings["shares"], settings["methods"])
    write_table(table, "table1", work.outputs)


def table4(work: Work) -> None:
    """Write Table 4."""
    scores = frame(work, "scores")
    runs = frame(work, "runs")
    table = fourth.table4(scores, runs, datasets(work)[0], work.settings["share"], work.settings["methods"])
    write_table(table, "table4", work.outputs)


def theory_tables(work: Work) -> None:
    """Write Tables 2 and 3."""
    note = work.settings["note"]
    write_table(theory.table2(frame(work, "identifiability"), note), "table2", work.outputs)
    write_table(theory.table3(frame(work, "residuals"), note), "table3", work.outputs)


def theory_verdict(work: Work) -> None:
    """Fail if a check of the theory did. It is a job of its own, so that Table 3 is still written."""
    residuals = frame(work, "residuals")
    failed = residuals[~residuals["passed"]]
    if len(failed):
        raise GiofError(f"residuals over their tolerance in Table 3: {'; '.join(failed['check'])}")
    print(f"all {len(residuals)} checks pass")


def claims(work: Work) -> None:
    """Write the verdict on each claim."""
    study = Reproduction(
        frames=_tidy(work),
        identifiability=frame(work, "identifiability"),
        residuals=frame(work, "residuals"),
        datasets=datasets(work),
        shares=work.settings["shares"],
        methods=work.settings["methods"],
        ablations=work.settings["ablations"],
        published=work.settings["published"],
    )
    write_table(claims_table(study), "claims", work.outputs)


def benchmark_table(work: Work) -> None:
    """Write the benchmark's table."""
    table = benchmark.benchmark_table(_tidy(work), datasets(work), work.settings["methods"])
    write_table(table, "benchmark", work.outputs)


def networks_table(work: Work) -> None:
    """Write the table of GIOF's lead on other networks."""
    table = networks.networks_table(_tidy(work), datasets(work), work.settings["methods"], work.settings["baselines"])
    write_table(table, "networks", work.outputs)


def variants(work: Work) -> None:
    """Write the table of the variants beside their bases."""
    table = variants_table(_tidy(work), datasets(work), work.settings["bases"], work.settings["gains"])
    write_table(table, "variants", work.outputs)


def headline(work: Work) -> None:
    """Write the main results as the files that `dvc metrics` and `dvc plots` show."""
    results = headline_results(frame(work, "scores"), datasets(work), work.settings["methods"])
    write_headline(results, work.outputs)


def tuning(work: Work) -> None:
    """Write the validation MAE of each method at each learning rate."""
    write_table(tuning_table(_trials(work), datasets(work)[0]), "tuning", work.outputs)


def sweep(work: Work) -> None:
    """Write the validation MAE of each combination of the swept values."""
    if not work.settings["values"]:
        raise GiofError("the config has no `sweeps`; docs/your-method.md has an example")
    write_table(sweep_table(_trials(work), work.settings["values"], datasets(work)[0]), "sweep", work.outputs)


def convergence(work: Work) -> None:
    """Write what twice the updates do to each method's validation MAE."""
    write_table(convergence_table(_trials(work), datasets(work)[0]), "convergence", work.outputs)


def ablation_row(work: Work) -> None:
    """Print one row of Table 4 from that ablation's runs alone, beside the stored study's rows and the paper's."""
    settings = work.settings
    stored = {name: pd.read_parquet(path) for name, path in work.sources.items() if Path(path).exists()}
    dataset = datasets(work)[0]
    table = fourth.ablation_row(
        gathered(work), stored, dataset, settings["share"], settings["method"], settings["published"]
    )
    print(to_markdown(table))


def variant_row(work: Work) -> None:
    """Print one variant beside its base, from their runs alone."""
    frames = gathered(work)
    tidy = TidyFrames(frames["scores"], frames["days"], frames["runs"])
    table = variants_table(tidy, datasets(work), work.settings["bases"])
    print(to_markdown(table))


def frame(work: Work, name: str) -> pd.DataFrame:
    """Read the input `NAME.parquet`."""
    return pd.read_parquet(work.input(f"{name}.parquet"))


def datasets(work: Work) -> list[DatasetLabel]:
    """Give the labels of a job's data sets."""
    return [DatasetLabel(**dataset) for dataset in work.settings["datasets"]]


def _tidy(work: Work) -> TidyFrames:
    return TidyFrames(frame(work, "scores"), frame(work, "days"), frame(work, "runs"))


def _trials(work: Work) -> pd.DataFrame:
    """Give a row for each training among the job's `upstream`, in that order."""
    if not work.settings["upstream"]:
        raise GiofError("none of the config's `methods` is trained by updates, so there is nothing to try")
    records = [json.loads(path.read_bytes()) for path in work.every("train.json")]
    rows = {
        record["fingerprint"]: {
            **{key: record["settings"][key] for key in ("method", "share", "seed")},
            **record["settings"]["training"],
            "validation_mae": record["details"]["validation_mae"],
        }
        for record in records
    }
    return pd.DataFrame([rows[fingerprint] for fingerprint in work.settings["upstream"]])
