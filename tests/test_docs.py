import re

import pandas as pd
import pytest
from paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", ["README.md", "docs/fill.md", "docs/layers.md", "docs/theory.md"])
def test_the_examples_run(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_shows_the_committed_table():
    rows = re.findall(r"^\|.*", (ROOT / "results/excerpt/tables/table1.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert len(rows) == 9
    assert "\n".join(rows) in (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_readme_shows_the_committed_benchmark():
    values = pd.read_csv(ROOT / "results/benchmark/tables/benchmark.csv").query("dataset == 'bay-94'")
    readme = (ROOT / "README.md").read_text(encoding="utf-8").replace("**", "")
    for method in ("lookup", "giof", "trees", "anchored"):
        assert " | ".join(f"{mae:.3f}" for mae in values.loc[values["method"] == method, "mae"]) in readme
