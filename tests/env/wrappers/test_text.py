import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from hypothesis import given
from hypothesis import strategies as st

from llk_env.prompts.replies import lenient_cells_in as cells_in
from llk_env.wrappers import Pixels, Text
from support import assert_same, mostly_legal

BOARD = [[1, 2, 2, 1], [3, -1, 0, 3]]
SMALL = "LianLianKan-Gravity-6x6-v0"


def make(**arguments):
    env = Text(gym.make("LianLianKan-v0", **{"boards": BOARD, "border": False} | arguments))
    return env, env.reset(seed=0)[0]


@pytest.mark.parametrize(
    "reply",
    [
        "(0, 1), (4, 5)",
        "[0,1] and [4,5]",
        "[[0, 1], [4, 5]]",
        "0 1 4 5",
        "0,1-4,5",
        "(0,1)->(4,5)",
        "(0, 1, 4, 5)",
        "Move 3:\n0 1 4 5.",
        "（０，１）和（４，５）",
        "【0、1】【4、5】",
        "**(0, 1)** and `(4, 5)`",
        "(**0**, **1**) with (*4*, *5*)",
        r"$\boxed{\left(0, 1\right), (4,\,5)}$",
        '```json\n{"a": [0, 1], "b": [4, 5]}\n```',
        '[{"row": 0, "col": 1}, {"row": 4, "col": 5}]',
        "row 0, column 1 and (row=4, col=5)",
        "Column 1, Row 0 to r4c5",
        "第0行第1列和第4行第5列",
        "board[0][1] and board[4][5]",
        "(2, 2) and (3, 3) are blocked. So: 0 1 4 5",
        "(2, 2), (3, 3)? No. (0, 1) and (4, 5), which leaves 17 pairs after 2 turns.",
        "<answer>(2, 2), (3, 3)</answer> wait <ANSWER>(0, 1), (4, 5)</ANSWER> not (1, 1), (2, 2)",
        "<answer>(0, 1), (4, 5)</answer> So I have used <answer>",
        "(9, 9) <answer>\n(0, 1)\n(4, 5)",
        pytest.param("(0, 1), (4, 5)" + " so" * 400_000, id="long after"),
        pytest.param("(7, 7" * 200_000 + "! (0, 1), (4, 5)", id="long before"),
    ],
)
def test_replies_as_models_write_them(reply):
    assert cells_in(reply) == ((0, 1), (4, 5))


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "(0, 1)",
        "1 2 3",
        "1 2 3 4 5",
        "(0.5, 1), (2.5, 3)",
        "(0, 1), (4, 5) <answer>no</answer>",
    ],
)
def test_replies_without_a_move(reply):
    assert cells_in(reply) is None


@given(st.text(st.sampled_from("()[],- 0123456789٣²\n<>answer/row.\ud800")) | st.text())
def test_no_reply_raises(reply):
    env, _ = make()
    _, reward, _, _, info = env.step(reply)
    assert (reward == -1) == info["illegal"] == bool(info["reason"])


@pytest.mark.parametrize(
    ("reply", "reason", "words"),
    [
        ("__import__('os')", "unreadable", "must end with"),
        (None, "unreadable", "must end with"),
        ("(0, 0), (2, 0)", "off_board", "(2, 0) is off the board"),
        ("(0, 0), (-1, 0)", "off_board", "off the board"),
        pytest.param(
            f"<answer>(0, 0), ({'9' * 5000}, 0)</answer>", "off_board", "off the board", id="huge"
        ),
        ("(0, 1), (0, 1)", "same_cell", "same cell"),
        ("(0, 0), (1, 2)", "empty", "(1, 2) is empty"),
        ("(0, 0), (1, 1)", "empty", "a wall"),
        ("(0, 0), (0, 1)", "different", "differ"),
        ("(0, 0), (0, 3)", "blocked", "no free path"),
    ],
)
def test_an_illegal_move_says_why(reply, reason, words):
    env, before = make()
    text, reward, _, _, info = env.step(reply)
    assert (reward, info["reason"]) == (-1, reason)
    assert words in text.splitlines()[0]
    assert text.endswith(before)
    text, reward, _, _, info = env.step("0 1 0 2")
    assert (reward, info["reason"], "illegal" in text) == (1, "", False)


def test_the_text_of_a_board():
    env = Text(gym.make("LianLianKan-v0", boards=BOARD, border=False, shuffles=2), list_legal=True)
    assert [line.split() for line in env.reset()[0].splitlines()] == [
        line.split()
        for line in (
            "0 1 2 3",
            "0 A B B A",
            "1 C # . C",
            "Pairs left: 3. Shuffles left: 2.",
            "Legal pairs: (0, 1), (0, 2)",
        )
    ]
    assert "🍎" in make(symbols=["🍎"])[1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"max_turns": 1}, "at most once"),
        ({"border": False}, "must stay on the board"),
        ({"gravity": "left"}, "all tiles slide left"),
        ({"gravity": "inward"}, "within columns 0 to 5, tiles slide right"),
        ({"layout": "lantern"}, "# is a wall"),
        ({"shuffles": 3}, "up to 3 times"),
        ({"on_illegal": "terminate"}, "illegal move loses"),
    ],
)
def test_the_instructions_follow_the_task(arguments, words):
    assert words in Text(gym.make("LianLianKan-v0", **arguments)).instructions
    assert words not in Text(gym.make("LianLianKan-v0")).instructions


def test_scores_are_what_steps_would_pay():
    env, _ = make(boards=[[1, 1, -1], [-1, 1, 1]], max_turns=0, stuck_reward=-5)
    replies, before = ["0 0 0 1", "0 1 1 1", "0 0 1 2", "pass"], env.unwrapped.get_state()
    scores = env.score(replies)
    assert env.unwrapped.get_state() == before
    assert [score.reward for score in scores] == [1, -4, -1, -1]
    for reply, score in zip(replies, scores, strict=True):
        _, reward, over, _, info = copy.deepcopy(env).step(reply)
        assert (reward, over, info["reason"]) == (score.reward, score.ends_game, score.reason)


@pytest.mark.parametrize("wrap", [Text, lambda env: Text(Pixels(env), list_legal=True)])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_batch_equals_single_environments(wrap, mode):
    arguments = {"rows": 4, "cols": 4, "max_turns": 0, "shuffles": 1, "max_illegal": 4}
    arguments["hidden"] = wrap is not Text
    ours = wrap(gym.make_vec(SMALL, 3, autoreset_mode=mode, **arguments))
    theirs = gym.vector.SyncVectorEnv(
        [lambda: wrap(gym.make(SMALL, **arguments))] * 3, autoreset_mode=mode
    )
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    generator = np.random.default_rng(0)
    for step in range(60):
        actions = mostly_legal(ours.action_masks(), generator)
        replies = [str(ours.unwrapped.decode(action)) for action in actions]
        replies[0] *= step % 5 > 0
        assert_same(result := ours.step(replies), theirs.step(replies))
        assert result[0] in ours.observation_space
        if mode is AutoresetMode.DISABLED and (ended := result[2] | result[3]).any():
            assert_same(*(envs.reset(options={"reset_mask": ended}) for envs in (ours, theirs)))
