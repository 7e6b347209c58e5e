"""The checks against values that are known in closed form."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from giof.theory import probing, propagation
from giof.theory.frames import deviation, norm, violation
from giof.theory.random_graph import CHANNELS, NODES, TERMS, RandomGraph


def test_every_check_passes_and_the_papers_come_first(frames):
    residuals = frames["residuals"]
    assert residuals["check"][:6].tolist() == [
        "Mean-exit normalization",
        "Pathwise Poisson bound",
        "Disconnected leakage",
        "Composition: directed invariants",
        "Composition: symmetric invariants",
        "Projection identity",
    ]
    assert residuals["passed"].all()
    assert residuals["residual"].between(0, 1e-12).all()
    assert (residuals["tolerance"] == 1e-9).all()


def test_ranks_are_72_and_40(frames):
    ranks = frames["identifiability"].groupby("covariance")["rank"].agg(set)
    assert ranks.to_dict() == {"isotropic": {72}, "singular": {40}}


def test_noiseless_probes_miss_exactly_the_unexcited_diagonal(frames):
    for (seed, covariance), runs in frames["identifiability"].groupby(["seed", "covariance"]):
        rng = np.random.default_rng(seed)
        RandomGraph(rng)
        squares = rng.standard_normal(TERMS) ** 2
        missed = squares[-32:].sum() / squares.sum() if covariance == "singular" else 0
        assert runs["probes"].tolist() == [2, 4, 8, 16, 32, 64]
        assert_allclose(runs["error"], missed, rtol=1e-10, atol=1e-22)


def test_the_projection_is_the_diagonal_and_one_inner_product_per_channel():
    rng = np.random.default_rng(0)
    geometry, operator = RandomGraph(rng), rng.standard_normal((NODES, NODES))
    theta = (geometry.rates * operator).sum(axis=(1, 2)) / (geometry.rates**2).sum(axis=(1, 2))
    assert np.count_nonzero(theta) == CHANNELS
    assert_allclose(probing.project(geometry, operator), geometry.member([*theta, *operator.diagonal()]), atol=1e-12)


def test_the_floor_is_the_squared_mismatch_and_the_error_nears_it(frames):
    runs = frames["mismatch"]
    assert_allclose(runs["floor"], runs["mismatch"] ** 2, atol=1e-12)
    assert (runs["error"] > runs["floor"]).all()
    most = runs.query("probes == 64")
    assert_allclose(most["error"], most["floor"], rtol=0.05, atol=1e-4)


def test_the_error_of_many_noisy_probes_follows_the_degrees_of_freedom(frames):
    error = frames["recovery"].query("probes == 256").pivot(index="seed", columns="estimator", values="error")
    for seed, row in error.iterrows():
        rng = np.random.default_rng(seed)
        size = (RandomGraph(rng).member(rng.standard_normal(TERMS)) ** 2).sum()
        assert row["dense"] * size == pytest.approx(probing.NOISE**2 * NODES**2 / (256 - NODES - 1), rel=0.15)
        assert row["dictionary"] * size == pytest.approx(probing.NOISE**2 * TERMS / 256, rel=0.5)
        assert row["dictionary"] < row["free_edge"] < row["dense"]


def test_the_two_projections_differ_only_under_anisotropy(frames):
    risk = frames["anisotropy"].pivot(index=["condition_number", "seed"], columns="projection", values="risk")
    assert_allclose(risk.loc[1], probing.ANISOTROPIC_MISMATCH**2)
    assert (risk["weighted"] < risk["frobenius"] - 1e-6).drop(1).all()


def test_denoising_starts_at_the_noise_and_a_rough_signal_is_lost(frames):
    runs = frames["denoising"]
    assert_allclose(runs.query("scale == scale.min()")["risk"], propagation.NOISE**2, rtol=0.03)
    assert_allclose(runs.query("scale == scale.max() and signal == 'rough'")["risk"], 1, rtol=0.02)
    assert_allclose(runs["monte_carlo"], runs["closed_form"], rtol=0.15)


def test_the_bounds_are_attained(frames):
    for role, where in (("oversmoothing", "signal == 'slowest'"), ("scale_sensitivity", "scale == 0")):
        tight = frames[role].query(where)
        assert_allclose(tight["norm"], tight["bound"], rtol=1e-9)
    assert_allclose(frames["shape_sensitivity"].query("scale == 0")["norm"], 0, atol=1e-15)


def test_the_generators_do_not_commute(frames):
    assert frames["composition"]["commutator"].min() > 0.1


def test_a_seed_does_not_depend_on_the_others(frames):
    pd.testing.assert_frame_equal(propagation.locality(1), frames["locality"].query("seed == 0"))


def test_measures_report_only_violations_and_keep_nan():
    assert violation([1, 2], [3, 3]) == 0
    assert violation([1, 4], [3, 3]) == 1
    broken = pd.Series([0, np.nan])
    assert np.isnan([violation(broken, 1), deviation(broken, 0), norm(np.diag(broken), 2)]).all()


def test_no_seeds_are_refused():
    with pytest.raises(ValueError, match="seeds must be an integer of 1 or more"):
        propagation.locality(0)
