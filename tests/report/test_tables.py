"""The tables of scores, and their three formats."""

import io
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from studies import BASELINES, cell, label, tidy

from giof.report.benchmark import benchmark_table
from giof.report.networks import networks_table
from giof.report.summary import TidyFrames, over_seeds
from giof.report.table1 import table1
from giof.report.table4 import ablation_row, table4
from giof.report.tables import Bold, ReportTable, to_csv, to_latex, to_markdown
from giof.report.trials import convergence_table, sweep_table, tuning_table
from giof.report.variants import variants_table

AWKWARD = r"=A|b <i>*x*</i> [y](z) _50%_ & $#{}^~\end"
BENCHMARK_CONDITIONS = [("regional", 0.3), ("sensor", 0.3), ("point", 0.3), ("block", 0.05)]
COSTS = ["parameters", "train_seconds", "device"]


def first_table(frames):
    measured = frames.runs.dropna(subset="device")
    cost = measured.assign(training_bytes=3 * 2**20, inference_seconds=0.004, batch_size=16, device="GPU: Model B")
    return table1(frames, cost, [label()], [0.2], list(frames.runs["method"].unique()))


def mixed_frames(**options):
    """GCN and one run of GIOF are reused, and `my_net` is a folder of predictions."""
    frames = tidy({"gcn": 3.0, "giof": 2.5, "my_net": 2.0, "lookup": 4.0}, **options)
    runs = frames.runs.copy()
    runs.loc[runs["method"] == "my_net", COSTS] = np.nan
    runs.loc[runs.eval("method == 'gcn' or (method == 'giof' and seed == 0)"), "reused_from"] = "excerpt"
    return TidyFrames(frames.scores, frames.days, runs)


def awkward_table():
    values = pd.DataFrame({"a": [AWKWARD]})
    return ReportTable(AWKWARD, AWKWARD, values, [AWKWARD], [[AWKWARD], ["[1, 2]"]], [AWKWARD])


def benchmark_frames(**options):
    maes = {"lookup": 4.0, "trees": 3.2, "anchored": 3.0, "plain": 3.25}
    return tidy(maes, conditions=BENCHMARK_CONDITIONS, **options)


def table_of_networks():
    maes = BASELINES | {"giof": 3.04, "shuffled": 3.0, "lookup": 3.8}
    datasets = [label("a", unit="µg/m³"), label("b", unit="°C")]
    return networks_table(tidy(maes, "ab"), datasets, list(maes), list(BASELINES))


def test_masks_are_averaged_within_a_seed_before_the_sample_deviation():
    scores = pd.DataFrame({"seed": [0, 0, 1, 1], "mae": [1.0, 3.0, 4.0, 8.0], "rmse": 0.0})
    scores = scores.assign(dataset="a", share=1.0, method="gcn", pattern="point", level=0.3)
    assert over_seeds(scores, "mae", ["gcn"]).iloc[0].tolist() == pytest.approx([4, 8**0.5])


def test_table1_labels_its_data_and_each_cost_with_its_device():
    table = first_table(tidy({"gcn": 3.0, "giof": 2.5}))
    assert table.header[2:] == ["Params (K)", "Train (min, CPU)", "Memory (MiB, GPU)", "Infer (ms, GPU)"]
    assert table.rows[0] == ["GCN", "3.000 ± 0.000", "2.00", "1.50", "3.0", "4.00"]
    assert "**2.500 ± 0.000**" in to_markdown(table)
    assert all("Excerpt data (A)" in render(table) for render in (to_csv, to_markdown, to_latex))


def test_one_seed_shows_no_deviation():
    table = first_table(tidy({"gcn": 3.0}, seeds=1))
    assert cell(table, "GCN", "A 20%") == "3.000"
    assert to_csv(table).startswith("method,a_0.2_mae,a_0.2_std,parameters_k,")


def test_table1_sets_each_method_that_is_not_in_the_paper_against_giof():
    table = first_table(mixed_frames())
    assert [row[:2] for row in table.rows[4:]] == [
        ["GIOF's gain over my_net † (%)", "-25.0 [-25.0, -25.0]"],
        ["GIOF's gain over Lookup † (%)", "+37.5 [+37.5, +37.5]"],
    ]
    assert table.values["a_0.2_giof_gain_low"].tolist() == pytest.approx([np.nan, np.nan, -25, 37.5], nan_ok=True)


@pytest.mark.parametrize(
    "make",
    [
        first_table,
        lambda frames: table4(frames.scores, frames.runs, label(), 0.2, ["gcn", "giof", "my_net"]),
        lambda frames: benchmark_table(frames, [label()], ["gcn", "giof", "my_net"]),
        lambda frames: networks_table(frames, [label()], ["gcn", "giof", "my_net", "lookup"], ["gcn"]),
    ],
)
def test_reused_rows_are_marked_and_predictions_have_no_costs(make):
    table = make(mixed_frames(conditions=BENCHMARK_CONDITIONS))
    assert {"GCN ‡", "GIOF ‡", "my_net †"} <= {text for row in table.rows for text in row}
    assert "Reused from the study excerpt" in table.notes[-1]
    assert table.notes[-1].endswith("Of GIOF, only 1 of 3 runs are.")
    assert set(table.values.query("reused_from == 'excerpt'")["method"]) == {"gcn", "giof"}
    assert all("nan" not in render(table).lower() for render in (to_csv, to_markdown, to_latex))


def test_one_ablation_stands_beside_the_stored_rows_and_the_papers():
    rerun = vars(tidy({"static": 3.1}))
    stored = vars(tidy({"static": 3.2, "giof": 3.0}))
    published = dict.fromkeys(("regional_mae", "sensor_mae", "point_mae", "regional_rmse"), (3.5, 0.25))
    table = ablation_row(rerun, stored, label(), 0.2, "static", published | {"parameters_k": 18})
    assert [row[:2] for row in table.rows] == [
        ["Static, ours", "3.100 ± 0.000"],
        ["Static, committed", "3.200 ± 0.000"],
        ["GIOF, committed", "3.000 ± 0.000"],
        ["Static, paper (PEMS-BAY)", "3.500 ± 0.250"],
    ]


@pytest.mark.parametrize(("days", "text"), [(20, "+25.0 [+25.0, +25.0]"), (2, "+25.0")])
def test_the_benchmark_sets_the_last_method_against_each_other(days, text):
    table = benchmark_table(benchmark_frames(days=days), [label()], ["trees", "anchored"])
    gains = table.values.groupby("method")["gain_over_it"].mean()
    assert gains[["lookup", "trees"]].tolist() == pytest.approx([25, 6.25])
    assert [isinstance(row[-2], Bold) for row in table.rows] == [False, False, True, False, False]
    assert cell(table, "gain over Lookup † (%)", "Regional") == text
    assert cell(table, "Anchored GIOF †", "Train (min)") == "1.50"


def test_the_benchmark_also_sets_giof_against_the_methods_that_are_not_in_the_paper():
    frames = tidy(
        {"lookup": 4.0, "gcn": 3.0, "giof": 2.0, "mine": 2.5, "anchored": 1.0}, conditions=BENCHMARK_CONDITIONS
    )
    table = benchmark_table(frames, [label()], ["gcn", "giof", "mine", "anchored"])
    assert [row[1:3] for row in table.rows[-3:]] == [
        ["gain over mine † (%)", "+60.0 [+60.0, +60.0]"],
        ["GIOF's gain over Lookup † (%)", "+50.0 [+50.0, +50.0]"],
        ["GIOF's gain over mine † (%)", "+20.0 [+20.0, +20.0]"],
    ]


def test_the_networks_have_each_mae_and_giofs_gain():
    table = table_of_networks()
    assert table.rows[0] == ["GIOF", "3.040", "3.040"]
    assert cell(table, "Lookup †", "B (°C)") == "3.800, +20.0% [+20.0, +20.0]"
    assert cell(table, "Best baseline", "B (°C)") == "3.200, +5.0% [+5.0, +5.0]"
    assert [row[0] for row in table.rows if isinstance(row[1], Bold)] == ["Shuffled"]


def test_a_variant_shows_validation_beside_test():
    table = variants_table(benchmark_frames(), [label()], {"plain": "anchored"}, gains=True)
    headers = ("Base validation", "Variant validation", "Base test", "Variant test")
    assert [cell(table, "block", header) for header in headers] == ["2.000", "2.250", "3.000", "3.250"]
    assert table.values["difference"].tolist() == pytest.approx([0.25] * 4)
    assert table.values["lost"].tolist() == pytest.approx([25] * 4)


def test_the_tuning_marks_each_methods_best_rate():
    trials = pd.DataFrame({"method": ["gcn", "gcn", "giof", "giof"], "learning_rate": [0.1, 0.2] * 2, "share": 0.2})
    table = tuning_table(trials.assign(validation_mae=[2.0, 1.0, 3.0, 4.0]), label())
    assert table.header == ["Method", "0.1", "0.2"]
    assert [text for row in table.rows for text in row if isinstance(text, Bold)] == ["1.000", "3.000"]


def test_a_sweep_averages_the_seeds_and_counts_no_training_twice():
    trials = pd.DataFrame({"method": "ecc", "share": 0.2, "seed": [0, 1] * 3, "validation_mae": [1, 3, 4, 4, 1, 3.0]})
    table = sweep_table(trials, [{"mean": value} for value in (True, True, False, False, True, True)], label())
    assert table.rows == [["ECC", "mean = true", "2.000 ± 1.414"], ["ECC", "mean = false", "4.000 ± 0.000"]]


def test_the_convergence_shows_what_twice_the_updates_do_to_the_lead():
    trials = pd.DataFrame(
        {
            "method": np.repeat(["gcn", "giof", "static"], 2),
            "share": np.repeat([1.0, 1.0, 0.2], 2),
            "updates": [1000, 2000] * 3,
            "validation_mae": [4.0, 2.0, 3.0, 1.8, 5.0, 4.0],
        }
    )
    assert convergence_table(trials, label()).rows == [
        ["GCN", "100%", "1,000", "4.000", "2.000", "+50.0", "+25.0", "+10.0"],
        ["GIOF", "100%", "1,000", "3.000", "1.800", "+40.0", "", ""],
        ["Static", "20%", "1,000", "5.000", "4.000", "+20.0", "", ""],
    ]


def test_text_stays_text():
    assert pd.read_csv(io.StringIO(to_csv(awkward_table()))).iloc[0].tolist() == [f"'{AWKWARD}"] * 2
    tokens = MarkdownIt().enable("table").parse(to_markdown(awkward_table()))
    texts = [child.content.strip() for token in tokens for child in token.children or ()]
    assert [text for text in texts if text] == [AWKWARD] * 4 + ["[1, 2]", AWKWARD]
    assert r"\relax my\_net \dag{} & \textbf{2.000" in to_latex(first_table(mixed_frames()))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_latex_compiles_with_booktabs_and_fits_the_page_with_graphicx(packages, tmp_path):
    wide = variants_table(benchmark_frames(), [label()], {"plain": "anchored"}, gains=True)
    made = [first_table(mixed_frames()), table_of_networks(), awkward_table(), wide]
    body = "\\clearpage\n".join(map(to_latex, made))
    preamble = rf"\documentclass{{article}}\usepackage[margin=2cm]{{geometry}}\usepackage{{{packages}}}"
    (tmp_path / "tables.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}", encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "tables.tex"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    if "graphicx" in packages:
        assert "Overfull" not in done.stdout


def test_the_tables_need_no_matplotlib_and_no_report_needs_torch():
    script = [
        "import sys, giof.study.steps.tables, giof.study.finished",
        "assert 'matplotlib' not in sys.modules",
        "import giof.study.steps.figures",
        "assert not {'torch', 'giof.theory'} & set(sys.modules)",
    ]
    subprocess.run([sys.executable, "-c", "\n".join(script)], check=True)
