import pandas as pd
import pytest
from studies import label, tidy

from giof.report.benchmark import benchmark_table
from giof.report.benchmark_figure import draw
from giof.report.summary import where
from giof.report.tables import Bold
from giof.report.variants import variants_table


def frames(**options):
    found = tidy({"lookup": 4.0, "trees": 3.2, "anchored": 3.0, "plain": 3.25}, **options)
    for name in ("scores", "days"):
        frame = where(found[name], level=0.3)
        found[name] = pd.concat([frame, where(frame, pattern="point").assign(pattern="block", level=0.05)])
    return found


@pytest.mark.parametrize(("days", "text"), [(20, "+25.0 [+25.0, +25.0]"), (1, "+25.0")])
def test_the_table_sets_the_last_method_against_each_other(days, text):
    found = frames(days=days)
    table = benchmark_table(found["scores"], found["days"], found["runs"], [label()], ["trees", "anchored"])
    gains = table.values.groupby("method")["gain_over_it"].mean()
    assert gains[["lookup", "trees"]].tolist() == pytest.approx([25, 6.25])
    assert [isinstance(cell, Bold) for cell in table.shown["Block"]] == [False, False, True, False, False]
    assert table.shown["Regional"][3] == text
    assert table.shown["Train (min)"][2] == "1.50"


def test_a_variant_loses_its_share_of_the_gain_over_the_lookup():
    table = variants_table(frames()["days"], [label()], {"plain": "anchored"}, gains=True)
    assert table.values["lost"].tolist() == pytest.approx([25] * 4)


def test_the_figure_is_drawn_for_an_odd_number_of_data_sets(tmp_path):
    outputs = {name: tmp_path / name for name in ("benchmark.pdf", "benchmark.png")}
    draw(frames(datasets="abc", days=3)["days"], [*map(label, "abc")], ["trees", "anchored"], outputs)
    assert int.from_bytes(outputs["benchmark.png"].read_bytes()[16:20]) == 1400
