import pandas as pd
import pytest
import torch

from giof.study.steps import Work
from giof.study.steps.tables import theory_tables
from giof.study.steps.theory import theory

FRAMES = (
    "recovery", "mismatch", "locality", "denoising", "identifiability", "anisotropy", "composition",
    "oversmoothing", "scale_sensitivity", "shape_sensitivity", "residuals",
)  # fmt: skip
TABLES = [f"table{number}.{kind}" for number in (2, 3) for kind in ("csv", "md", "tex")]


@pytest.fixture(scope="session")
def run_theory(tmp_path_factory):
    """Give a function that runs the checks, writes their tables, and returns all the files by name."""

    def run(seeds):
        folder = tmp_path_factory.mktemp("theory")
        frames = {f"{name}.parquet": folder / f"{name}.parquet" for name in FRAMES}
        tables = {name: folder / name for name in TABLES}
        threads = torch.get_num_threads()
        try:
            theory(Work({"seeds": seeds}, [], frames))
        finally:
            torch.set_num_threads(threads)
        theory_tables(Work({"note": "No data."}, list(frames.values()), tables))
        return frames | tables

    return run


@pytest.fixture(scope="session")
def theory_files(run_theory):
    return run_theory(2)


@pytest.fixture(scope="session")
def frames(theory_files):
    return {name: pd.read_parquet(theory_files[f"{name}.parquet"]) for name in FRAMES}
