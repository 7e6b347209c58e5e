from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")

EXCERPTS = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def excerpts():
    if not EXCERPTS.is_dir():
        pytest.skip("the real excerpts are not in ../shared/data")
    return EXCERPTS
