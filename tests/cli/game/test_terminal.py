import io
import subprocess
import sys

import pytest

from llk_env import LianLianKanEnv, solve


@pytest.fixture
def play(llk, monkeypatch, tmp_path):
    def play(keys, board="猫 dog dog 猫\n# . 🍎 🍎\n", *flags):
        (tmp_path / "board.txt").write_text(board, "utf-8")
        monkeypatch.setattr("sys.stdin", io.StringIO(keys))
        status, output, errors = llk(
            "play", "--terminal", "--board", tmp_path / "board.txt", *flags
        )
        assert (status, errors) == (0, "")
        return output

    return play


def test_a_whole_game_through_a_pipe_without_pygame():
    env = LianLianKanEnv(preset="LianLianKan-Gravity-6x6-v0", deal="solvable")
    moves = solve(env.reset(seed=4)[0], env.rules, None).moves
    program = "import sys; sys.modules['pygame'] = None; from llk_cli import main; sys.exit(main())"
    flags = ["play", "--terminal", "--env", "LianLianKan-Gravity-6x6-v0", "--seed", "4"]
    keys = "".join(f"{a} {b}\r\n" for a, b in moves)
    output = subprocess.check_output([sys.executable, "-c", program, *flags], input=keys, text=True)
    assert "You win" in output
    assert "\x1b" not in output


@pytest.mark.parametrize(
    "move",
    ["0 0 0 3", "0,0 0,3", "(0,0) (0,3)", " [0, 3] -> [0, 0] ", "0,0-0,3", "（０，０）（０，３）"],
)
def test_spellings_of_a_move(play, move):
    assert "(-1, 3)" in play(move)


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("0 0 0", "Not understood"),
        ("hnit", "Not understood"),
        ("9" * 5000, "Not understood"),
        ("0 0 0 4", "off the board"),
        ("0 0 -1 3", "off the board"),
        ("0 0 0 0", "same cell"),
        ("0 0 0 1", "tiles differ"),
        ("0 0 1 0", "wall"),
        ("0 0 1 1", "empty"),
        ("0 0 0 3", "no free path with at most 2 turns"),
    ],
    ids=lambda text: text[:12],
)
def test_a_mistake_gets_one_line_and_another_prompt(play, typed, answer):
    _, reply, after, _ = play(f"{typed}\n0 1 0 2\n", "a b b a\n# . c c", "--no-border").split(
        "\n> "
    )
    assert answer in reply
    assert len(reply.strip().splitlines()) == 1
    assert "pairs left: 2" in after


def test_commands(play):
    replies = play("HINT\nw\n0 1 0 2\nundo\nredo\ns\nrestart\nhelp\nquit\nhint\n").split("\n> ")[1:]
    expected = [
        "[猫]",
        "winnable",
        "left: 2",
        "pairs left: 3",
        "pairs left: 2",
        "shuffles left: 2",
        "pairs left: 3",
        "undo",
        "\n",
    ]
    for reply, text in zip(replies, expected, strict=True):
        assert text in reply


def test_a_dead_end_is_announced(play):
    assert "Dead end" in play("0 0 0 1\n", "3 3 # 1 2 1 2", "--no-border", "--shuffles", 0)


def test_own_symbols(play, tmp_path):
    (tmp_path / "symbols.txt").write_text("🐙\n🦊\n", "utf-16")
    assert "🐙  🦊  🦊  🐙" in play("", "1 2 2 1", "--symbols", tmp_path / "symbols.txt")


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_colour_on_a_terminal_unless_refused(play, monkeypatch, no_colour):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("NO_COLOR", no_colour)
    monkeypatch.setenv("TERM", "xterm")
    assert ("\x1b[" in play("")) == (not no_colour)
