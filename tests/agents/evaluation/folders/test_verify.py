import json

import pytest

from llk_agents import evaluate, verify
from llk_env import Task, offered_actions
from llk_env.wrappers import Text

SMALL = "LianLianKan-Gravity-4x4-v0"


def talker(text, info):
    return "<answer>{}, {}</answer>".format(*Task.from_id(SMALL).decode(offered_actions(info)[0]))


def edit(path, change):
    first, *rest = path.read_text().splitlines()
    path.write_text("\n".join([json.dumps(json.loads(first) | change), *rest]) + "\n")


@pytest.mark.parametrize(
    ("policy", "change"),
    [
        ("greedy", {"nodes": 1}),
        ("first", {"nodes": 5}),
        ("rollout", {"track": "no lookahead"}),
        ("first", {"hidden": True}),
        ("first", {"replies": ["(0, 0), (0, 1)"]}),
        ("first", {"blunder_move": 1}),
        (talker, {"replies": ["I pass"] * 8}),
    ],
)
def test_what_follows_from_the_moves_is_checked(tmp_path, policy, change):
    evaluate(policy, SMALL, episodes=2, out=tmp_path, wrappers=[Text] if policy is talker else [])
    assert verify(tmp_path) == 2
    edit(next(tmp_path.glob("*.jsonl")), change)
    with pytest.raises(ValueError, match=r"game 0 .* does not agree"):
        verify(tmp_path)


def test_it_lists_what_it_could_not_check(llk, tmp_path):
    evaluate("rollout", SMALL, episodes=2, out=tmp_path)
    description = json.loads((tmp_path / "results.json").read_text())
    description["policies"][0]["wrappers"] = ["my.Wrapper"]
    (tmp_path / "results.json").write_text(json.dumps(description))
    edit(next(tmp_path.glob("*.jsonl")), {"return": 99.0})
    output = llk("verify", tmp_path)[1]
    assert "each return" in output
    assert "the nodes of 'rollout'" in output
