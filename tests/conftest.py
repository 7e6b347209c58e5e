import os

import pytest
from hypothesis import settings
from paths import ROOT

# Tests run side by side, and torch's idle threads would spin on each other's cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")

EXCERPTS = ROOT.parent / "shared" / "data"


@pytest.fixture(scope="session")
def excerpts():
    if not EXCERPTS.is_dir():
        pytest.skip("the real excerpts are not in ../shared/data")
    return EXCERPTS
