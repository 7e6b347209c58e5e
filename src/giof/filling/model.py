"""Everything that is fitted to a user's table, and fitting it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from torch import nn

from giof.data.options import listed
from giof.filling.backtest import Verdict, judge
from giof.filling.estimates import estimate
from giof.filling.holdout import Blocks, stage
from giof.filling.intake import Intake
from giof.filling.intervals import habits_of
from giof.filling.learning import fit_learners, fit_lookup
from giof.filling.neighbours import have_history, neighbour_weights
from giof.filling.progress import Progress
from giof.filling.scaling import Scaling
from giof.network.channels import build_geometry
from giof.network.geometry import Geometry


@dataclass(frozen=True, repr=False)
class Model:
    ids: pd.Index
    step: pd.Timedelta
    #: The option `missing` that it was fitted with.
    missing: list[str]
    scaling: Scaling
    #: Which sensors the methods know. The others are estimated from those, by `neighbours`.
    known: np.ndarray
    neighbours: csr_array
    #: The rest concern the known sensors alone.
    geometry: Geometry
    methods: dict[str, nn.Module]
    habits: np.ndarray
    verdict: Verdict


def fit(
    intake: Intake, ids: pd.Index, locations: pd.DataFrame, roads: pd.DataFrame | None, progress: Progress
) -> Model:
    values, step = intake.values[intake.ids.get_indexer(ids)], intake.step
    scaling, known = Scaling.of(values), have_history(values)
    values, geometry = values if known.all() else values[known], build_geometry(ids[known], locations, roads)
    neighbours = neighbour_weights(ids, known, locations, roads)
    table = pd.DataFrame(scaling[known].standard(values).T, intake.wall, copy=False)
    # A history has each time once, so it goes without the second pass of an hour.
    blocks, once = Blocks.of(table, step), ~table.index.duplicated()
    history = table[once & ~np.isin(blocks.number(np.arange(len(table))), blocks.held)]
    habits, methods, verdict = habits_of(history), {}, Verdict.untested()
    if len(blocks.held):
        methods = {"lookup": fit_lookup(history, geometry), **fit_learners(history, step, geometry, progress)}
        holdout = stage(table, blocks)
        tried = {
            name: estimate(name, method, holdout.table, step, holdout.gaps, progress, "Back-testing")
            for name, method in methods.items()
        }
        verdict = judge(holdout, tried, values, scaling[known], habits)
    methods = {name: method for name, method in methods.items() if name in set(verdict.table["method"])}
    methods["lookup"] = fit_lookup(table[once], geometry)  # It is quick, so it gets the held-out days back.
    missing = [*map(str, listed(intake.options.missing))]
    return Model(ids, step, missing, scaling, known, neighbours, geometry, methods, habits, verdict)
