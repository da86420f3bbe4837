import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
    phases=set(Phase) - {Phase.explain},
)
settings.load_profile("seeded")


def pytest_generate_tests(metafunc):
    """`@pytest.mark.reference("risk", "optimal")` runs a test on each `case` of that list in tests/reference."""
    if mark := metafunc.definition.get_closest_marker("reference"):
        file, key = mark.args
        metafunc.parametrize("case", json.loads((Path(__file__).parent / f"reference/{file}.json").read_text())[key])


@pytest.fixture
def cli(tmp_path):
    """Run the installed command in a scratch folder. With --json, the result's `data` is the parsed output."""

    def run(*arguments):
        command = [sys.executable, "-m", "rateaudit", *map(str, arguments)]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert "Traceback" not in result.stderr, result.stderr
        result.data = json.loads(result.stdout) if "--json" in arguments and result.stdout else None
        return result

    return run
