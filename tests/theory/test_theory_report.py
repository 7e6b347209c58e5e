"""The theory's tables and figures."""

import numpy as np
import pandas as pd

from giof.report.theory_tables import table2
from giof.study.steps import Work
from giof.study.steps.figures import theory_figures


def test_table2_has_ranges_and_sample_deviations_and_shows_nan():
    runs = pd.DataFrame(
        {
            "covariance": ["isotropic"] * 3 + ["singular"] * 3,
            "probes": 2,
            "rank": [72, 71, 72, 40, 40, 40],
            "error": [0, np.nan, 0, 0.2, 0.4, 0.6],
        }
    )
    assert table2(runs, "").rows == [["2", "71\N{EN DASH}72", "40\N{EN DASH}40", "NaN", "0.400 ± 0.200"]]


def test_table3_reads_pass_in_every_format(theory_files, frames):
    for kind in ("csv", "md", "tex"):
        text = theory_files[f"table3.{kind}"].read_text(encoding="utf-8")
        assert text.count("Pass") == len(frames["residuals"])
        assert "Fail" not in text
        assert "No data." in text


def test_figures_have_the_same_bytes_on_every_build(theory_files, tmp_path):
    outputs = {f"figure{n}.{kind}": tmp_path / f"figure{n}.{kind}" for n in (1, 3, 4) for kind in ("pdf", "png")}
    builds = []
    for _ in range(2):
        theory_figures(Work({"note": "No data."}, list(theory_files.values()), outputs))
        builds.append({name: path.read_bytes() for name, path in outputs.items()})
    assert [name for name in outputs if builds[0][name] != builds[1][name]] == []
