import pandas as pd
import pytest
import torch

from giof.stages import theory, theory_tables
from giof.stages._work import Work

ROLES = (
    "recovery", "mismatch", "locality", "denoising", "identifiability", "anisotropy", "composition",
    "oversmoothing", "scale_sensitivity", "shape_sensitivity", "residuals",
)  # fmt: skip


@pytest.fixture(scope="session")
def run_theory(tmp_path_factory):
    """Runs the checks and writes their tables. Returns the files by role."""

    def run(seeds):
        folder = tmp_path_factory.mktemp("theory")
        frames = {role: folder / f"{role}.parquet" for role in ROLES}
        tables = {f"table{n}.{kind}": folder / f"table{n}.{kind}" for n in (2, 3) for kind in ("csv", "md", "tex")}
        threads = torch.get_num_threads()
        try:
            theory.run(Work({"seeds": seeds}, {}, frames, {}))
        finally:
            torch.set_num_threads(threads)
        theory_tables.run(Work({"note": "No data."}, frames, tables, {}))
        return frames | tables

    return run


@pytest.fixture(scope="session")
def theory_files(run_theory):
    return run_theory(2)


@pytest.fixture(scope="session")
def frames(theory_files):
    return {role: pd.read_parquet(theory_files[role]) for role in ROLES}
