"""Every public name, parameter, argument and flag of each release is still there."""

import json
from pathlib import Path

import pytest
from replay import public_surface

from llk_cli import _parser
from llk_env import LianLianKanEnv

every_release = pytest.mark.parametrize(
    "surface",
    [
        pytest.param(json.loads(path.read_text()), id=path.parent.name)
        for path in sorted(Path(__file__).parent.glob("release-*/surface.json"))
    ],
)


@every_release
def test_every_name_parameter_and_flag_remains(surface):
    now = public_surface(_parser())
    for name, before in surface.items():
        if name != "arguments":
            assert set(before) <= set(now[name]), name
            positional = [each for each in before if each.startswith("positional")]
            assert now[name][: len(positional)] == positional, name


@every_release
def test_every_argument_remains(surface):
    for name in surface["arguments"]:
        assert LianLianKanEnv(**{name: None}).observation_space.shape == (8, 12)
