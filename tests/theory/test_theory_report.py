"""The theory's tables and figures."""

import subprocess
import sys

import numpy as np
import pandas as pd

from giof.report.theory_tables import table2
from giof.stages import theory_figures
from giof.stages._work import Work


def test_table2_has_ranges_and_sample_deviations_and_shows_nan():
    runs = pd.DataFrame(
        {
            "covariance": ["isotropic"] * 3 + ["singular"] * 3,
            "probes": 2,
            "rank": [72, 71, 72, 40, 40, 40],
            "error": [0, np.nan, 0, 0.2, 0.4, 0.6],
        }
    )
    assert table2(runs, "").shown.iloc[0].tolist() == [
        "2",
        "71\N{EN DASH}72",
        "40\N{EN DASH}40",
        "NaN",
        "0.400 ± 0.200",
    ]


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
        theory_figures.run(Work({"note": "No data."}, theory_files, outputs, {}))
        builds.append({name: path.read_bytes() for name, path in outputs.items()})
    assert [name for name in outputs if builds[0][name] != builds[1][name]] == []


def test_the_report_stages_stay_light():
    script = (
        "import sys, giof.stages.theory_tables; assert 'matplotlib' not in sys.modules;"
        "import giof.stages.theory_figures; assert not {'torch', 'giof.theory'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
