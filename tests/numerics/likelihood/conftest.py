import json
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference():
    """Values from multiprecision shooting and from the dual equations. The file says how each was computed."""
    return json.loads((Path(__file__).parent / "reference.json").read_text())
