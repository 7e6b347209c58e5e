"""Runs every check of the theory. `docs/theory.md` describes each one."""

import pandas as pd

from giof.theory import probing, propagation
from giof.theory.residuals import residuals

#: The checks behind the figures, by the name of their frame. Each takes the number of seeds.
PANELS = {
    "recovery": probing.recovery,
    "mismatch": probing.mismatch,
    "locality": propagation.locality,
    "denoising": propagation.denoising,
    "identifiability": probing.identifiability,
    "anisotropy": probing.anisotropy,
    "composition": propagation.composition,
    "oversmoothing": propagation.oversmoothing,
    "scale_sensitivity": propagation.scale_sensitivity,
    "shape_sensitivity": propagation.shape_sensitivity,
}


def all_frames(seeds: int) -> dict[str, pd.DataFrame]:
    """Runs every check for the seeds 0 to `seeds - 1`, and returns the frames of `PANELS` and "residuals" by name."""
    panels = {name: check(seeds) for name, check in PANELS.items()}
    return panels | {"residuals": residuals(seeds, panels)}
