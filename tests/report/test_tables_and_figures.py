import io
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from paths import ROOT
from studies import label, tidy

from giof.report.robustness import Robustness
from giof.report.summary import over_seeds, text_frame
from giof.report.table1 import table1
from giof.report.tables import Table, to_csv, to_latex, to_markdown

AWKWARD = r"=A|b <i>*x*</i> [y](z) _50%_ & $#{}^~\end"


def first_table(**options):
    frames = tidy({"gcn": 3.0, "giof": 2.5}, **options)
    cost = frames["runs"].assign(
        training_bytes=3 * 2**20, inference_seconds=0.004, batch_size=16, device="GPU: Model B"
    )
    return table1(frames["scores"], frames["runs"], cost, [label()], [0.2], ["gcn", "giof"])


def awkward_table():
    return Table(
        AWKWARD, AWKWARD, pd.DataFrame({"a": [AWKWARD]}), text_frame([(AWKWARD, [AWKWARD, "[1, 2]"])]), (AWKWARD,)
    )


def test_masks_are_averaged_within_a_seed_before_the_sample_deviation():
    scores = pd.DataFrame({"seed": [0, 0, 1, 1], "mae": [1.0, 3.0, 4.0, 8.0], "rmse": 0.0})
    scores = scores.assign(dataset="a", share=1.0, method="gcn", pattern="point", level=0.3)
    assert over_seeds(scores, "mae", ["gcn"]).iloc[0].tolist() == pytest.approx([4, 8**0.5])


def test_table1_labels_its_data_and_each_cost_with_its_device():
    header, _, gcn, giof = (line for line in to_markdown(first_table()).splitlines() if line.startswith("|"))
    assert " ".join(header.split()).endswith("| Params (K) | Train (min, CPU) | Memory (MiB, GPU) | Infer (ms, GPU) |")
    assert " ".join(gcn.split()) == "| GCN | 3.000 ± 0.000 | 2.00 | 1.50 | 3.0 | 4.00 |"
    assert "**2.500 ± 0.000**" in giof
    assert all("Excerpt data (A)" in render(first_table()) for render in (to_csv, to_markdown, to_latex))


def test_one_seed_shows_no_deviation():
    assert first_table(seeds=1).shown.iloc[0, 1] == "3.000"


def test_text_stays_text():
    assert pd.read_csv(io.StringIO(to_csv(awkward_table()))).iloc[0].tolist() == [f"'{AWKWARD}"] * 2
    tokens = MarkdownIt().enable("table").parse(to_markdown(awkward_table()))
    texts = [child.content for token in tokens for child in token.children or () if child.content.strip()]
    assert [text.strip() for text in texts] == [AWKWARD] * 4 + ["[1, 2]", AWKWARD]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_with_booktabs_and_fits_the_page(tmp_path):
    committed = [path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("results/*/tables/*.tex"))]
    body = "\\clearpage\n".join([to_latex(first_table()), to_latex(awkward_table()), *committed])
    preamble = r"\documentclass{article}\usepackage[margin=2cm]{geometry}\usepackage{booktabs}"
    (tmp_path / "tables.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}", encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "tables.tex"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout


@pytest.mark.parametrize(("datasets", "methods"), [("abcd", ["giof"]), ("a", ["gcn", "giof", "mine", "yours"])])
def test_figures_follow_the_config_and_repeat_their_bytes(datasets, methods, tmp_path):
    frames = tidy({method: 3.0 + rank for rank, method in enumerate(methods)}, datasets, seeds=len(methods), noise=0.1)
    labels = [label(name, unit="$ per ^$") for name in datasets]
    builds = []
    for build in range(2 if len(datasets) == 1 else 1):
        outputs = {
            name: tmp_path / f"{build}{name}" for name in (f"figure{n}.{k}" for n in "256" for k in ("pdf", "png"))
        }
        Robustness(frames["scores"], frames["hops"], labels, 0.2, methods).draw(outputs)
        builds.append({name: path.read_bytes() for name, path in outputs.items()})
    assert builds[0] == builds[-1]
    width = int.from_bytes(builds[0]["figure2.png"][16:20])
    assert width == {1: 1120, 4: 2800}[len(datasets)]


def test_the_reports_import_no_torch():
    stages = "collect", "table1", "table4", "claims", "robustness_figures", "theory_tables", "theory_figures"
    stages += "benchmark_table", "benchmark_figures"
    script = "".join(f"import giof.stages.{stage}\n" for stage in stages) + "import giof.study.plan, sys\n"
    subprocess.run([sys.executable, "-c", script + "assert 'torch' not in sys.modules"], check=True)
