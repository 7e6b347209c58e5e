"""Every check of the theory."""

import pandas as pd

from giof.theory import probing, propagation, sensitivity
from giof.theory.residuals import residuals

PANELS = {
    "recovery": probing.recovery,
    "mismatch": probing.mismatch,
    "locality": propagation.locality,
    "denoising": propagation.denoising,
    "identifiability": probing.identifiability,
    "anisotropy": probing.anisotropy,
    "composition": propagation.composition,
    "oversmoothing": propagation.oversmoothing,
    "scale_sensitivity": sensitivity.scale_sensitivity,
    "shape_sensitivity": sensitivity.shape_sensitivity,
}


def all_frames(seeds: int) -> dict[str, pd.DataFrame]:
    """The frames of `PANELS` and "residuals", for the seeds 0 to `seeds - 1`."""
    panels = {role: panel(seeds) for role, panel in PANELS.items()}
    return panels | {"residuals": residuals(seeds, panels)}
