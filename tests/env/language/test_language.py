import functools
import hashlib
import json

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from llk_env import Rules, Setup, Task, apply_move, legal_moves, load_boards
from llk_env.language import legal_reward, puzzles, winning_reward, write_puzzles
from llk_env.planning.symmetry import canonical_keys, keys_of, mirrored
from llk_env.wrappers import Text

SMALL_IDS = [f"LianLianKan-{name}-v0" for name in ("Gravity-4x4", "Inward-4x6", "Inward-6x6")]
GOOD, LOSING = "<answer>(0, 1), (2, 3)</answer>", "<answer>(0, 0), (1, 1)</answer>"
COLUMNS = {"legal": [[[0, 0, 1, 1], [0, 1, 2, 3]]], "winning": [[[0, 1, 2, 3]]], "prompts": None}


@functools.cache
def can_be_won(cells, shape, gravity):
    board, rules = np.frombuffer(cells, np.int8).reshape(shape), Rules(gravity=gravity)
    children = (apply_move(board, *move, rules) for move in legal_moves(board, rules))
    return not board.any() or any(can_be_won(each.tobytes(), shape, gravity) for each in children)


@pytest.mark.parametrize("env_id", SMALL_IDS)
@pytest.mark.parametrize("decisive", [False, True])
def test_labels_agree_with_exhaustive_search(env_id, decisive):
    rows, rules = puzzles(env_id, 40, 3, decisive=decisive), Task.from_id(env_id).rules
    assert len({str(row["board"]) for row in rows}) == 40
    for row in rows:
        board = np.array(row["board"], np.int8)
        moves = {(*a, *b): apply_move(board, a, b, rules) for a, b in legal_moves(board, rules)}
        assert row["legal"] == [list(move) for move in moves]
        wins = [
            list(move)
            for move in moves
            if can_be_won(moves[move].tobytes(), board.shape, rules.gravity)
        ]
        assert row["winning"] == wins
        assert len(wins) < len(moves) + (not decisive)
        assert winning_reward([row["completion"]], winning=[wins]) == [1]


def test_a_seed_gives_the_same_puzzles_everywhere():
    rows = puzzles(SMALL_IDS[2], 30, decisive=True, boards="test")
    assert hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:12] == "3cb31566eb28"
    assert puzzles(SMALL_IDS[0], 9)[:4] == puzzles(SMALL_IDS[0], 4) != puzzles(SMALL_IDS[0], 4, 1)


def test_the_prompt_is_that_of_text():
    (row,) = puzzles(SMALL_IDS[1], 1)
    env = Text(gym.make(SMALL_IDS[1]))
    text, _ = env.reset(options={"board": row["board"]})
    assert row["prompt"] == [{"role": "user", "content": f"{env.instructions}\n\n{text}"}]


def test_levels_and_fresh_puzzles_skip_the_frozen_boards():
    env_id = SMALL_IDS[0]
    frozen = np.concatenate([load_boards(env_id, name) for name in ("valid", "test", "unfiltered")])
    keys = np.concatenate([keys_of(view) for view in mirrored(frozen)])
    levels = Setup(env_id, levels=3000).boards
    assert np.isin(keys_of(Setup(env_id).deal(range(2**50, 2**50 + 3000))), keys).any()
    assert (len(levels), np.isin(keys_of(levels), keys).any()) == (3000, False)
    assert np.array_equal(levels[:500], Setup(env_id, levels=500).boards)
    fresh = np.array([row["board"] for row in puzzles(env_id, 1500)], np.int8)
    assert not np.isin(keys_of(fresh), keys).any()


@pytest.mark.parametrize(
    ("env_id", "arguments", "message"),
    [
        ("LianLianKan-Hidden-8x8-v0", {}, "hidden"),
        ("LianLianKan-Onet-v0", {}, "shuffle"),
        ("LianLianKan-v0", {"boards": np.array([[1, 1]])}, "gave 1 different position,"),
    ],
)
def test_what_cannot_be_labelled_is_refused(env_id, arguments, message):
    with pytest.raises(ValueError, match=message):
        puzzles(env_id, 5, **arguments)


@pytest.mark.parametrize(
    ("reply", "legal", "winning"),
    [
        (GOOD, 1, 1),
        ("So: **<ANSWER> [2,3] and [0,1] </ANSWER>**.\n", 1, 1),
        (f"{GOOD} Done!", 0, 0),
        (f"<think>{LOSING}?</think>{GOOD}", 1, 1),
        (f"{LOSING}</think>{GOOD}<think>{LOSING}", 0, 0),
        (f"Maybe {GOOD}, but wait", 0, 0),
        (f"<think>Maybe {GOOD}", 0, 0),
        ("<think>maybe (0, 1), (2, 3) but", 0, 0),
        ("I take (0, 1), (2, 3)", 0, 0),
        ("Legal pairs: (0, 1), (2, 3)", 0, 0),
        ("</think> row 0, column 1 and row 2, column 3.", 1, 1),
        ("0 1 2 3", 1, 1),
        (f"In <answer> tags: {GOOD}", 1, 1),
        (LOSING, 1, 0),
        ("<answer>(0, 0), (0, 1)</answer>", 0, 0),
        ("", 0, 0),
        ("(0, 1), (2, 3)", 1, 1),
        ("<answer>(0, 1), (2, 3)", 0, 0),
        ("<answer>(0, 1), (2, 3)</answer", 0, 0),
        (f"<think>Maybe {GOOD}, or", 0, 0),
        (f"<think>{GOOD}</think>", 0, 0),
        (LOSING + GOOD, 1, 1),
        (GOOD + GOOD, 1, 1),
        (f"{GOOD} no, <answer>(0, 0), (1", 0, 0),
        ("<answer>(0, 0), (1, 1); (0, 1), (2, 3)</answer>", 0, 0),
        (f"<answer>(row, column), (row, column)</answer> So: {GOOD}", 1, 1),
        pytest.param("<answer>" * 5000, 0, 0, id="long"),
    ],
)
def test_the_rewards(reply, legal, winning):
    parts = [{"type": "text", "text": reply}]
    for completion in (
        reply,
        *([{"role": "assistant", "content": each}] for each in (reply, parts)),
    ):
        assert legal_reward(completions=[completion], **COLUMNS) == [legal]
        assert winning_reward(completions=[completion], **COLUMNS) == [winning]


def test_a_blank_thought_that_a_parser_has_dropped_is_closed():
    parsed = [{"role": "assistant", "content": GOOD}]
    assert winning_reward([parsed], winning=COLUMNS["winning"], thinking=True) == [1]


def test_a_template_that_opens_the_thinking():
    replies, winning = [GOOD, f"so</think>{GOOD}"], COLUMNS["winning"] * 2
    for thinking in (True, [True, True]):
        assert winning_reward(replies, winning=winning, thinking=thinking) == [0, 1]


@pytest.mark.parametrize(
    "thought",
    [{"thinking": "so"}, {"reasoning": "so"}, {"reasoning_content": ""}, {"any_key": "so"}],
)
def test_thinking_that_a_library_has_split_off(thought):
    parts = [{"type": "thinking", "thinking": LOSING}, {"type": "text", "text": GOOD}]
    messages = [
        {"content": GOOD, **thought},
        {"content": parts},
        {"content": GOOD, "thinking": None},
    ]
    completions = [[{"role": "assistant", **each}] for each in messages]
    assert winning_reward(completions, winning=COLUMNS["winning"] * 3, thinking=True) == [1, 1, 0]


def test_no_test_puzzle_is_among_those_to_train_on():
    def forms(count, **arguments):
        rows = puzzles(SMALL_IDS[0], count, decisive=True, **arguments)
        return set(canonical_keys(np.array([row["board"] for row in rows], np.int8)).tolist())

    assert not forms(300, boards="test") & (forms(500, seed=1) | forms(100, boards="valid"))


PIECES = st.sampled_from(
    ["<answer>", "</answer>", "<think>", "</think>", "(0, 1)", "9" * 30, "²", "٣"]
)


@given(
    st.lists(PIECES | st.text()).map("".join)
    | st.none()
    | st.lists(st.dictionaries(st.just("content"), st.none()))
)
def test_no_reply_raises(reply):
    assert legal_reward([reply], **COLUMNS) in ([0.0], [1.0])


def test_text_pays_nothing_for_an_echo():
    for options, reason in (({"strict": False}, ""), ({}, "unreadable")):
        env = Text(gym.make(SMALL_IDS[0]), list_legal=True, **options)
        assert env.step(env.reset(seed=0)[0])[4]["reason"] == reason
    assert (
        env.step(
            "<answer>{}, {}</answer>".format(
                *env.unwrapped.hint()[:: len(env.unwrapped.hint()) - 1]
            )
        )[1]
        == 1
    )


def test_a_file_with_pictures(tmp_path):
    write_puzzles(tmp_path / "a.jsonl", SMALL_IDS[0], 3, image_cell=16)
    lines = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    assert [line["board"] for line in lines] == [row["board"] for row in puzzles(SMALL_IDS[0], 3)]
    assert lines[0]["prompt"][0]["content"][0]["type"] == "image"
    assert (tmp_path / lines[0]["images"][0]).read_bytes().startswith(b"\x89PNG")
    (tmp_path / "b-images").touch()
    with pytest.raises(ValueError, match="b-images is a file"):
        write_puzzles(tmp_path / "b.jsonl", SMALL_IDS[0], 3, image_cell=16)
    with pytest.raises(ValueError, match="already exists"):
        write_puzzles(tmp_path / "a.jsonl", SMALL_IDS[0], 3)
