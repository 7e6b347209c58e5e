"""No method can see what it is scored on, and the scores are what they claim to be."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pytest
import torch
from graphs import randn
from networks import simulated
from paths import ROOT
from torch import nn

from giof.errors import GiofError
from giof.experiment import optimizer, training
from giof.experiment.checkpoint import load_model, save_model
from giof.experiment.cost import training_bytes
from giof.experiment.evaluation import Condition, evaluate
from giof.experiment.optimizer import Optimizer
from giof.experiment.sampling import batches, start_chances
from giof.experiment.splits import split_days
from giof.experiment.task import Task
from giof.experiment.training import Training, train, validator
from giof.study.config import METHODS

EVERY_METHOD = sorted(METHODS)
SHORT = Training(updates=4, batch_size=4, learning_rate=0.01, weight_decay=0.01, validations=1)
CONDITIONS = [Condition("regional", 0.3, by_sensor=True, by_hops=True), Condition("point", 0.5), Condition("gap", 4)]
DATASET = simulated()
READ_BACK = {"geo_mlp", "free_edge", "transport", "lookup", "trees"}
QUICK = {"trees": {"rows": 3000, "rounds": 5}}


def task_on(readings=DATASET.readings, share=0.2, steps=24):
    return Task(replace(DATASET, readings=readings), share, steps)


def trained(task, method="giof", settings=SHORT, seed=0):
    model = task.model(method, QUICK.get(method, {}), seed)
    train(model, task, settings, seed)
    return model


def same_state(first, second):
    return all(map(torch.equal, first.state_dict().values(), second.state_dict().values()))


class Constant(nn.Module):
    def forward(self, windows):
        return torch.full_like(windows.values, 50.0)


@pytest.mark.parametrize("method", EVERY_METHOD)
def test_overwriting_the_hidden_values_changes_no_prediction(method):
    task = task_on()
    model, starts = trained(task, method), task.test.tiles
    hidden = task.masks.mixed(np.random.default_rng(0), len(starts))
    readings = DATASET.readings.copy()
    rows = hidden.transpose(0, 2, 1).reshape(-1, DATASET.geometry.size)
    readings.iloc[-len(rows) :] = readings.iloc[-len(rows) :].mask(rows, -999.0)
    before, after = (each.test.batch(starts, hidden) for each in (task, task_on(readings)))
    assert not torch.equal(before.truth, after.truth)
    assert torch.equal(before.windows.values.view(torch.int32), after.windows.values.view(torch.int32))
    assert torch.equal(model(before.windows), model(after.windows))


@pytest.mark.parametrize("method", EVERY_METHOD)
def test_overwriting_the_test_days_and_the_unused_days_changes_nothing_fitted(method):
    split = split_days(DATASET.readings, 0.2)
    readings = DATASET.readings.copy()
    readings[~readings.index.isin(split.train.index.union(split.validation.index))] = 999.0
    assert same_state(trained(task_on(), method), trained(task_on(readings), method))


@pytest.mark.parametrize("method", EVERY_METHOD)
def test_scores_depend_on_neither_the_batch_size_nor_saving(method, tmp_path):
    task = task_on()
    model = trained(task, method, seed=1)
    save_model(tmp_path / "model.pt", model, method, {}, 1)
    whole = evaluate(model, task, CONDITIONS[:2], masks=1).scores
    in_parts = evaluate(load_model(tmp_path / "model.pt", task), task, CONDITIONS[:2], masks=1, batch_size=7).scores
    pd.testing.assert_frame_equal(whole, in_parts, rtol=1e-6)


def test_the_seed_alone_decides_the_model():
    assert same_state(trained(task_on()), trained(task_on()))
    assert not same_state(trained(task_on()), trained(task_on(), seed=1))


@pytest.mark.parametrize("steps", [24, 35])
def test_scores_are_sums_over_the_cells_that_are_hidden_and_measured(steps):
    readings = DATASET.readings.copy()
    readings.iloc[-300:-100, :3] = np.nan
    task, test = task_on(readings, steps=steps), split_days(readings, 0.2).test
    found = evaluate(Constant(), task, CONDITIONS, masks=2, batch_size=5)
    for row in found.scores.itertuples():
        hidden = task.masks.shared(row.pattern, row.level, row.mask, -(-len(test) // steps))
        errors = (test.where(hidden.transpose(0, 2, 1).reshape(-1, test.shape[1])[: len(test)]) - 50).stack().dropna()
        assert (row.cells, row.mae, row.rmse) == pytest.approx(
            (len(errors), errors.abs().mean(), errors.pow(2).mean() ** 0.5)
        )
    regional = found.scores[found.scores["pattern"] == "regional"]
    days = found.days[found.days["pattern"] == "regional"]
    assert list(days["day"]) == list(test.index.normalize().unique())
    for part in (days, found.hops, found.sensors):
        assert part["cells"].sum() == regional["cells"].sum()
        assert part["absolute"].sum() == pytest.approx(regional["mae"] @ regional["cells"])


def test_no_training_window_touches_an_unused_day():
    assert list(task_on().train.starts) == [*range(265), *range(288, 288 + 265)]
    assert len(task_on(share=1.0).train.starts) == 7 * 288 - 23


def test_training_learns():
    task = task_on(share=1.0)
    untrained = validator(task)(task.model("giof", {}, 0))
    assert validator(task)(trained(task, settings=replace(SHORT, updates=150, batch_size=8))) < 0.75 * untrained


def test_the_best_checkpoint_is_kept(monkeypatch):
    states, maes = [], iter([3.0, 1.0, 2.0])

    def scripted(model):
        states.append(model.embedding.detach().clone())
        return next(maes)

    monkeypatch.setattr(training, "validator", lambda _: scripted)
    model = trained(task_on(), settings=replace(SHORT, updates=6, validations=3))
    assert [torch.equal(model.embedding, state) for state in states] == [False, True, False]


@pytest.mark.parametrize("method", ["gcn", "giof", "geo_mlp", "transport"])
def test_a_loss_that_is_not_finite_stops_the_run(method):
    with pytest.raises(GiofError, match=r"training diverged by update \d+.*learning_rate"):
        trained(task_on(), method, replace(SHORT, learning_rate=1e30, updates=20))


def test_a_batch_with_nothing_to_score_is_harmless():
    task = task_on()
    model, empty = task.model("giof", {}, 0), task.train.batch(np.array([0]), np.zeros((1, 16, 24), bool))
    assert Optimizer(model, 0.0, 1.0).update(empty, 0.01) == 0
    assert same_state(model, task.model("giof", {}, 0))


class Table(nn.Module):
    def __init__(self):
        super().__init__()
        self.cells = nn.Parameter(torch.linspace(40, 70, 16 * 24).view(16, 24))

    def forward(self, windows):
        return self.cells.expand_as(windows.values)


def test_without_rotations_the_update_is_torchs_adamw_on_the_masked_l1_loss(monkeypatch):
    monkeypatch.setattr(optimizer, "MAX_SIDE", 0)
    ours, theirs = Table(), Table()
    soap = Optimizer(ours, weight_decay=0.1, unit=0.5)
    reference = torch.optim.AdamW(theirs.parameters(), 0.3, (optimizer.MOMENTUM, optimizer.MEMORY), weight_decay=0.1)
    for batch in islice(batches(task_on(), 4, 0), 5):
        soap.update(batch, 0.3)
        reference.zero_grad()
        (nn.functional.l1_loss(theirs(batch.windows)[batch.scored], batch.truth[batch.scored]) / 0.5).backward()
        reference.step()
    torch.testing.assert_close(ours.cells, theirs.cells)


def test_the_rotations_find_the_singular_vectors_of_a_steady_gradient():
    gradient = randn(5, 5) * torch.tensor([16, 8, 4, 2, 1])
    basis = optimizer._Basis(gradient)
    for _ in range(100):
        basis.observe(gradient, refresh=True)
    torch.testing.assert_close(basis.into(gradient).abs(), torch.linalg.svdvals(gradient).diag(), rtol=0, atol=1e-6)
    torch.testing.assert_close(basis.out_of(basis.into(gradient)), gradient)


def test_no_update_moves_a_matrix_by_more_than_twice_the_rate():
    task = task_on()
    model = task.model("giof", {}, 0)
    soap = Optimizer(model, 0.0, task.spread)
    for batch in islice(batches(task, 4, 0), 12):
        before = [parameter.detach().clone() for parameter in model.parameters()]
        soap.update(batch, 0.01)
        assert max((p - old).square().mean().sqrt() for p, old in zip(model.parameters(), before, strict=True)) < 0.0201


def test_windows_are_drawn_by_how_much_their_hours_vary():
    time = pd.date_range("2024-01-01", periods=4 * 24, freq="h")
    history = pd.DataFrame({"a": np.where(time.hour == 8, time.day % 2, 0.0)}, time)
    chances = start_chances(history, np.arange(len(time)), steps=1)
    np.testing.assert_allclose(chances * 96 * 1.1, np.where(time.hour == 8, 24.1, 0.1))
    np.testing.assert_allclose(start_chances(0 * history, np.arange(4), steps=2), 0.25)


@pytest.mark.parametrize("method", sorted(set(EVERY_METHOD) - READ_BACK))
def test_an_update_reads_nothing_from_the_device(method):
    """The meta device holds no values, so a read raises an error there, as does a tensor left on the CPU."""
    task = Task(DATASET, 0.2, 24, device="meta")
    assert Optimizer(task.model(method, {}, 0), 0.01, 1.0).update(next(batches(task, 2, 0)), 0.01).is_meta


def test_a_sensor_that_never_reported_in_training_gets_finite_scores():
    readings = DATASET.readings.copy()
    readings.iloc[: 7 * 288, 0] = np.nan
    task = task_on(readings)
    assert evaluate(trained(task), task, CONDITIONS, masks=1).scores["mae"].between(0, 30).all()


@pytest.mark.parametrize(
    ("rows", "part"), [(slice(0, 7 * 288), "used training"), (slice(7 * 288, 8 * 288), "validation")]
)
def test_a_part_with_no_reading_is_named(rows, part):
    readings = DATASET.readings.copy()
    readings.iloc[rows] = np.nan
    with pytest.raises(GiofError, match=f"the {part} days hold no reading"):
        trained(task_on(readings))


def test_the_memory_of_an_update_counts_a_known_allocation():
    class Greedy(nn.Linear):
        def forward(self, windows):
            return super().forward(windows.values) + torch.zeros(2**22).sum()

    assert 2**24 < training_bytes(Greedy(24, 24), next(batches(task_on(), 2, 0))) < 1.02 * 2**24


def test_a_checkpoint_of_format_1_gives_the_scores_and_meets_the_masks_of_its_release():
    """Release 0.1.0 trained this model on the same simulated data, and gave these scores."""
    task = task_on()
    scores = evaluate(load_model(ROOT / "tests/experiment/format1/gatv2.pt", task), task, CONDITIONS, masks=1).scores
    assert scores["mae"].tolist() == pytest.approx([4.0801439, 4.2940841, 5.4618759], rel=1e-5)
    assert scores["mask_digest"].tolist() == ["0efafef496bedca6", "f13c82469d4058b5", "d941fbf15dbe0784"]
