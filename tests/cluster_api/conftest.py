import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def specs():
    if not os.environ.get("SLIPWAY_SPECS"):
        pytest.skip("SLIPWAY_SPECS is not set")
    return Path(os.environ["SLIPWAY_SPECS"])
