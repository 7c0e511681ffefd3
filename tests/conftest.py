import os
import signal
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests themselves run side by side

# These import torch or JAX at their top. Other tests that need torch have the mark `needs_torch`.
_WITH_TORCH = ("agents/networks", "agents/runs", "agents/sb3", "agents/training", "ecosystem")
collect_ignore = [] if find_spec("torch") else [*_WITH_TORCH, "stored/test_stored_networks.py"]
collect_ignore += [] if find_spec("jax") else ["env/jax"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def llk(capsys):
    """Runs the command in this process. Returns its exit status, output and errors."""
    from llk_cli import main

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture(autouse=True)
def _hear_ctrl_c():
    """A shell starts background jobs with SIGINT ignored, and their children inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def migrated(llk, tmp_path):
    """Converts a file with `llk migrate`, and returns the new file."""

    def migrate(path):
        before, new = path.read_bytes(), tmp_path / f"{len(list(tmp_path.iterdir()))}-{path.name}"
        assert llk("migrate", path, new)[::2] == (0, "")
        assert path.read_bytes() == before
        return new

    return migrate


@pytest.fixture(scope="module")
def brief_validation():
    """Training plays only a few of its validation boards, and draws no curve."""
    if not find_spec("torch"):
        yield
        return
    from llk_agents.training import loop

    def few_boards(setup, whole=loop.validation_boards):
        return None if (boards := whole(setup)) is None else boards[:20]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop, "validation_boards", few_boards)
        patch.setattr(loop, "draw_curves", lambda *_: None)
        yield
