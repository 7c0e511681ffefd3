import json

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

from llk_agents import PolicyError, write_chats
from llk_env.wrappers import Pixels, Text

SMALL = "LianLianKan-Gravity-6x6-v0"


def test_each_line_is_a_prompt_and_the_reply_that_was_played(tmp_path, llk):
    path = tmp_path / "games.jsonl"
    flags = [
        "chats",
        "--policy",
        "solver",
        "--env",
        SMALL,
        "--boards",
        "valid",
        "--episodes",
        2,
        "--out",
        path,
    ]
    assert llk(*flags, "--images", 16)[0] == 0
    lines = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    assert len(lines) == 36
    env = Text(Pixels(gym.make(SMALL, boards="valid"), 16, labels=True))
    seen, _ = env.reset(options={"board_index": 1})
    for line in lines[18:]:
        prompt, reply = (message["content"][-1]["text"] for message in line["messages"])
        assert prompt == f"{env.instructions}\n\n{seen['text']}"
        assert np.array_equal(Image.open(tmp_path / line["images"][0]), seen["image"])
        seen, *_, info = env.step(reply)
    assert info["is_success"]
    assert "already exists" in llk(*flags)[2]


def test_lost_games_can_be_left_out_and_a_failure_keeps_the_old_file(tmp_path):
    path = tmp_path / "games.jsonl"
    summary = write_chats("random", path, SMALL, episodes=10, wins_only=True)
    assert 0 < summary["lines"] == round(180 * summary["clear_rate"]) < 180
    with pytest.raises(PolicyError):
        write_chats(lambda *_: 1 / 0, path, SMALL, overwrite=True)
    assert len(path.read_text().splitlines()) == summary["lines"]
