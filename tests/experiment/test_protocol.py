"""No method can see what it is scored on, and the scores are what they claim to be."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from networks import simulated
from torch import nn

from giof.data.splits import split_days
from giof.errors import GiofError
from giof.experiment import training
from giof.experiment.checkpoint import load_model, save_model
from giof.experiment.cost import training_bytes
from giof.experiment.evaluation import Condition, evaluate
from giof.experiment.optimizer import Optimizer
from giof.experiment.task import Task
from giof.experiment.training import Training, batches, train, validation_mae
from giof.study.config import METHODS

EVERY_METHOD = sorted(path.stem for path in METHODS.glob("[!_]*.py"))
SHORT = Training(updates=4, batch_size=4, learning_rate=0.01, weight_decay=0.01, validations=1)
CONDITIONS = [Condition("regional", 0.3, by_day=True, by_hops=True), Condition("point", 0.5), Condition("gap", 4)]
DATASET = simulated()


def task_on(readings=DATASET.readings, share=0.2, steps=24):
    return Task(replace(DATASET, readings=readings), share, steps)


def trained(task, method="giof", settings=SHORT, seed=0):
    model = task.model(method, {}, seed)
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
    readings.iloc[-len(rows) :] = readings.iloc[-len(rows) :].mask(rows, 999.0)
    before, after = (each.test.batch(starts, hidden) for each in (task, task_on(readings)))
    assert not torch.equal(before.truth, after.truth)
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
    assert list(found.days["day"]) == list(test.index.normalize().unique())
    for part in (found.days, found.hops):
        assert part["cells"].sum() == regional["cells"].sum()
        assert part["absolute"].sum() == pytest.approx(regional["mae"] @ regional["cells"])


def test_no_training_window_touches_an_unused_day():
    assert list(task_on().train.starts) == [*range(265), *range(288, 288 + 265)]
    assert len(task_on(share=1.0).train.starts) == 7 * 288 - 23


def test_training_learns():
    task = task_on(share=1.0)
    untrained = validation_mae(task.model("giof", {}, 0), task)
    assert validation_mae(trained(task, settings=replace(SHORT, updates=150, batch_size=8)), task) < 0.75 * untrained


def test_the_best_checkpoint_is_kept(monkeypatch):
    states, maes = [], iter([3.0, 1.0, 2.0])

    def scripted(model, _):
        states.append(model.embedding.detach().clone())
        return next(maes)

    monkeypatch.setattr(training, "validation_mae", scripted)
    model = trained(task_on(), settings=replace(SHORT, updates=6, validations=3))
    assert [torch.equal(model.embedding, state) for state in states] == [False, True, False]


@pytest.mark.parametrize("method", ["gcn", "giof", "geo_mlp", "transport"])
def test_a_loss_that_is_not_finite_stops_the_run(method):
    with pytest.raises(GiofError, match=r"training diverged at update \d+.*learning_rate"):
        trained(task_on(), method, replace(SHORT, learning_rate=1e30, updates=20))


def test_a_batch_with_nothing_to_score_is_harmless():
    task = task_on()
    model, empty = task.model("giof", {}, 0), task.train.batch(np.array([0]), np.zeros((1, 16, 24), bool))
    assert Optimizer(model, 0.0, 1.0).update(empty, 0.01) == 0
    assert same_state(model, task.model("giof", {}, 0))


def test_the_update_is_torchs_adamw_on_the_clipped_masked_l1_loss():
    task = task_on()
    ours, theirs = task.model("gcn", {}, 0), task.model("gcn", {}, 0)
    optimizer = Optimizer(ours, weight_decay=0.1, unit=0.5)
    reference = torch.optim.AdamW(theirs.parameters(), 0.01, (0.9, 0.99), weight_decay=0.1)
    for batch, _ in zip(batches(task, 4, 0), range(3), strict=False):
        optimizer.update(batch, 0.01)
        reference.zero_grad()
        (nn.functional.l1_loss(theirs(batch.windows)[batch.scored], batch.truth[batch.scored]) / 0.5).backward()
        assert nn.utils.clip_grad_norm_(theirs.parameters(), 1.0) > 1
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), rtol=0, atol=2e-4)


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
