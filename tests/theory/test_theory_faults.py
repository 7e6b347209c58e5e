"""The checks can fail: each test breaks the library and reads the rendered Table 3."""

import pytest
import torch

from giof.operators import adapter
from giof.operators.family import OperatorFamily
from giof.operators.graphs import Graphs

PROPAGATE, NORMALIZED, ADAPT = OperatorFamily.propagate, Graphs.normalized, adapter.adapt
EXPM = "Propagation matches SciPy's expm"


def rescaled(factor):
    return OperatorFamily, "propagate", lambda self, x, weights, scale: PROPAGATE(self, x, weights, factor * scale)


def leaky(self, x, weights, scale):
    return torch.lerp(PROPAGATE(self, x, weights, scale), x.mean(dim=0), 1e-6)


def transposed(self, x, weights, scale):
    return PROPAGATE(self, torch.eye(len(x), dtype=x.dtype), weights, scale).T @ x


def misnormalized(self, channels):
    return 1.001 * NORMALIZED(self, channels)


def nan_at_one_scale(self, x, weights, scale):
    return PROPAGATE(self, x, weights, scale) * (torch.nan if scale == 1 else 1)


FAULTS = {
    "too slow": (rescaled(0.5), {EXPM, "Pathwise Poisson bound", "Spectral-gap bound", "Scale sensitivity bound"}),
    "too fast": (rescaled(2), {EXPM, "Poisson tail bound", "Shape sensitivity bound", "Denoising risk in closed form"}),
    "leak": ((OperatorFamily, "propagate", leaky), {"Disconnected leakage"}),
    "transposed": ((OperatorFamily, "propagate", transposed), {EXPM, "Composition: directed invariants"}),
    "mass lost": (
        (OperatorFamily, "propagate", lambda *args: 0.999 * PROPAGATE(*args)),
        {"Composition: symmetric invariants"},
    ),
    "normalization": (
        (Graphs, "normalized", misnormalized),
        {"Mean-exit normalization", "Bases match their definition", "Adapter matches its definition"},
    ),
    "nan at one scale": (
        (OperatorFamily, "propagate", nan_at_one_scale),
        {EXPM, "Pathwise Poisson bound", "Disconnected leakage", "Scale sensitivity bound", "Shape sensitivity bound"},
    ),
    "nan in the adapter": (
        (adapter, "adapt", lambda *args: ADAPT(*args) * torch.nan),
        {"Projection identity", "Adapter matches its definition", "Weighted projection has the lower risk"},
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_operator_fails(fault, monkeypatch, run_theory):
    patch, expected = FAULTS[fault]
    monkeypatch.setattr(*patch)
    rows = run_theory(1)["table3.md"].read_text(encoding="utf-8").splitlines()
    assert expected <= {row.split("|")[1].strip() for row in rows if row.endswith("| **Fail** |")}


def test_every_check_is_failed_by_some_fault(frames):
    assert set().union(*(checks for _, checks in FAULTS.values())) == set(frames["residuals"]["check"])
