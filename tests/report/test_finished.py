"""`giof report` and `giof compare`, on folders that hold only what git would."""

import json
from dataclasses import asdict, replace
from html.parser import HTMLParser

import pandas as pd
import pytest
from studies import BASELINES, judged, label, tidy

from giof.data.paths import checksum
from giof.errors import GiofError
from giof.report.summary import TidyFrames
from giof.report.tables import write_table
from giof.study.finished import comparison, write_page

MAES = {"gcn": 3.0, "giof": 2.5, "lookup": 4.0}
AWKWARD = "=<b>A</b> & *B*"


def write_record(folder, step, outputs=(), settings=None, details=None):
    record = {
        "format": 1,
        "rule": step,
        "code": "c0de",
        "commit": None,
        "uncommitted_changes": False,
        "settings": settings or {},
        "inputs": {},
        "outputs": {f"../{name}": checksum(folder / name) for name in outputs},
        "details": details or {},
    }
    (folder / "records" / f"{step}-{'0' * 16}.json").write_text(json.dumps(record))


def write_study(folder, frames=None, dataset=None, window=24, digest="sha256:1"):
    frames = frames or tidy(MAES)
    dataset = dataset or label()
    (folder / "records").mkdir(parents=True)
    frames.scores.to_parquet(folder / "scores.parquet")
    frames.days.to_parquet(folder / "days.parquet")
    (folder / "runs.dvc").write_text("outs: []\n")
    config = {"datasets": [dataset.name], "sources": {dataset.name: {"labels": asdict(dataset)}}, "window": window}
    write_record(folder, "collect", ["scores.parquet", "days.parquet"])
    write_record(folder, "track_runs", ["runs.dvc"], details={"data": {dataset.name: {"digest": digest}}})
    write_record(folder, "track", settings={"config": config})
    return folder


def changed(frames, **columns):
    return TidyFrames(frames.scores.assign(**columns), frames.days.assign(**columns), frames.runs)


def table_rows(markdown):
    lines = [line for line in markdown.splitlines() if line.startswith("|")]
    return [[text.strip() for text in line.strip("|").split("|")] for line in lines[2:]]


class Page(HTMLParser):
    """The tags and the pieces of text of an HTML file, in order."""

    def __init__(self, path):
        super().__init__()
        self.tags = []
        self.texts = []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if data.strip():
            self.texts.append(data.strip())


@pytest.fixture
def reported(tmp_path):
    dataset = label(label=AWKWARD)
    folder = write_study(tmp_path / "mine", dataset=dataset)
    table = judged(BASELINES | {"giof": 3.5, "lookup": 4.0}, datasets=[dataset])
    write_table(table, "claims", {"claims.csv": folder / "claims.csv"})
    write_table(replace(table, rows=table.rows[:2]), "table1", {"table1.md": folder / "table1.md"})
    write_record(folder, "claims", ["claims.csv"])
    write_record(folder, "table1", ["table1.md"])
    return folder


def test_the_page_opens_with_the_verdicts(reported):
    page = Page(write_page(reported))
    sections = [attributes["id"] for tag, attributes in page.tags if tag == "section"]
    assert sections == ["verdicts", "beside-the-paper", "table-1"]
    first_claim = page.texts.index("GIOF has the lowest regional MAE.")
    assert page.texts[first_claim - 1] == "does not hold"


def test_the_page_has_the_papers_numbers_beside_ours(reported):
    texts = Page(write_page(reported)).texts
    row = texts.index("GCN")
    assert texts[row : row + 3] == ["GCN", "3.232 ± 0.051", "3.250 ± 0.000"]


def test_a_label_stays_text_on_the_page(reported):
    page = Page(write_page(reported))
    assert not {"b", "em"} & {tag for tag, _ in page.tags}
    assert page.texts.count(f"{AWKWARD}, 20% of days, regional 60%") == 2
    assert not any(f"'{AWKWARD}" in text for text in page.texts)


def test_an_edited_table_is_refused(reported):
    (reported / "table1.md").write_text("GIOF wins.")
    with pytest.raises(GiofError, match=r"table1\.md is not what its job wrote"):
        write_page(reported)


def test_a_comparison_is_the_second_study_minus_the_first(tmp_path):
    first = write_study(tmp_path / "first")
    second = write_study(tmp_path / "second", tidy({"giof": 2.0, "my_net": 2.75, "lookup": 4.0}, seeds=2))
    text = comparison(first, second)
    rows = {row[2]: row[4:] for row in table_rows(text) if row[3] == "regional 30%"}
    assert {method: cells[:2] for method, cells in rows.items()} == {
        "GIOF": ["2.500", "2.000"],
        "my_net † against GIOF": ["2.500", "2.750"],
        "Lookup †": ["4.000", "4.000"],
    }
    # Days vary by 12% around their mean, so 20 of them give ±5.3% of the difference, and not of the MAEs.
    value, low, high = map(float, rows["GIOF"][2].translate(str.maketrans("", "", "[],")).split())
    assert (value, low, high) == pytest.approx((-0.5, -0.527, -0.473), abs=0.003)
    assert rows["Lookup †"][2] == "+0.000 [+0.000, +0.000]"
    assert "only first has gcn" in text


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (lambda: {"digest": "sha256:2"}, "the prepared data differ"),
        (lambda: {"window": 12}, "has 24 steps in one and 12 in the other"),
        (lambda: {"frames": tidy(MAES, days=19)}, "other days were scored"),
        (lambda: {"frames": changed(tidy(MAES), mask_digest="1")}, "the code that draws them has changed"),
        (lambda: {"frames": changed(tidy(MAES), share=1.0)}, "first on 20%, second on 100%"),
        (lambda: {"frames": tidy(MAES, "b"), "dataset": label("b")}, "b: only second has this data set"),
    ],
)
def test_a_comparison_says_why_scores_cannot_be_paired(other, reason, tmp_path):
    text = comparison(write_study(tmp_path / "first"), write_study(tmp_path / "second", **other()))
    assert reason in text
    assert not table_rows(text)


def test_more_masks_are_other_masks(tmp_path):
    frames = tidy(MAES)
    twice = replace(frames, scores=pd.concat([frames.scores, frames.scores.assign(mask=1)]))
    text = comparison(write_study(tmp_path / "first"), write_study(tmp_path / "second", twice))
    assert "is 1 in one and 2 in the other" in text


def test_a_study_of_an_earlier_release_is_named_as_such(tmp_path):
    (tmp_path / "records").mkdir()
    (tmp_path / "records/track.json").write_text("{}")
    with pytest.raises(GiofError, match=r"written by giof 0\.2\.0"):
        write_page(tmp_path)
