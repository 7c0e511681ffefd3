import base64
import functools
import io
import re

import numpy as np
import pytest
from PIL import Image

from llk_env import LianLianKanEnv, Replay, Rules, Solution, solve
from llk_env.core.gravity import SWEEPS
from llk_env.drawing.faces import Faces
from llk_env.drawing.pictures import pictures_by_kind
from llk_env.replay import mistakes
from llk_env.replay.page import data_of, faces_of
from llk_env.wrappers import Pixels
from support import plain_move, plain_moves

TRAP = [[1, 1, 2], [1, 3, 1], [0, 2, 3]]


def lost_game(rules, generator, walls):
    """A random game on a small board, with each position and an exhaustive search."""

    @functools.cache
    def can_win(cells):
        board = np.reshape(cells, (4, 4))
        children = (plain_move(board, *move, rules.gravity) for move in plain_moves(board, rules))
        return max(cells) <= 0 or any(can_win(tuple(child.ravel())) for child in children)

    cells = [1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4] + ([-1, 0] if walls else [5, 5])
    boards, moves = [generator.permutation(cells).reshape(4, 4)], []
    while legal := plain_moves(boards[-1], rules):
        moves.append(legal[generator.integers(len(legal))])
        boards.append(plain_move(boards[-1], *moves[-1], rules.gravity))
    return boards, moves, lambda board: can_win(tuple(board.ravel()))


@pytest.mark.parametrize("gravity", SWEEPS)
@pytest.mark.parametrize("walls", [False, True])
def test_the_mistake_is_that_of_an_exhaustive_search(gravity, walls):
    rules, generator, found = Rules(border=False, gravity=gravity), np.random.default_rng(0), 0
    while found < 2:
        boards, moves, can_win = lost_game(rules, generator, walls)
        mistake = Replay(boards[0], moves, rules).mistake
        if boards[-1].max() <= 0:
            assert mistake is None
            continue
        move = next(step for step, board in enumerate(boards) if not can_win(board))
        before, found = boards[move - 1], found + bool(move)
        pairs = plain_moves(before, rules) if move else []
        better = [pair for pair in pairs if can_win(plain_move(before, *pair, gravity))]
        assert (mistake.move, sorted(mistake.better)) == (move, sorted(better))
        assert np.array_equal(mistake.board, boards[max(move - 1, 0)])
        assert mistake.played == (moves[move - 1] if move else None)


def test_nothing_is_claimed_that_the_solver_could_not_decide(monkeypatch):
    rules, generator = Rules(border=False, gravity="down"), np.random.default_rng(0)
    games = (lost_game(rules, generator, False)[:2] for _ in range(1000))
    replays = (Replay(boards[0], moves, rules) for boards, moves in games)
    decided = next(each for each in replays if each.mistake and each.mistake.move > 1)
    doubtful = decided.steps[decided.mistake.move - 1].after

    def unsure(board, *arguments, **options):
        solution = solve(board, *arguments, **options)
        return type(solution)("unknown", [], 0) if (board == doubtful).all() else solution

    monkeypatch.setattr(mistakes, "solve", unsure)
    replay = Replay(decided.board, [step.pair for step in decided.steps], rules)
    assert replay.mistake is None
    assert replay.verdict.startswith("Undecided")
    assert data_of(replay)["opens_at"] == replay.proof.last_won < decided.mistake.move


@pytest.mark.parametrize(
    ("move", "words"),
    [
        (((0, 0), (0, 1)), "empty"),
        (((1, 0), (1, 1)), "differ"),
        (((0, 2), (2, 1)), "path"),
        (((1, 0), (9, 9)), "9"),
        (7, "two cells"),
    ],
)
def test_an_illegal_move_is_named_with_its_number(move, words):
    with pytest.raises((ValueError, TypeError), match=f"move 2.*{words}"):
        Replay(TRAP, [((0, 0), (0, 1)), move], Rules(border=False))


def test_a_board_keeps_its_labels(llk, tmp_path):
    (tmp_path / "board.csv").write_text("4p,猫\n4p,猫\n", "utf-8")
    output = llk("solve", tmp_path / "board.csv", "--record", tmp_path / "plan.html")[1]
    assert output.index("4p") < output.index("solved")
    page = (tmp_path / "plan.html").read_text("utf-8")
    assert ">4p<" in page
    assert ">猫<" in page
    for name, labels in (("own.gif", ["4p", "9s"]), ("plain.gif", None)):
        Replay([[1, 2], [1, 2]], [((0, 0), (1, 0))], labels=labels).save(tmp_path / name)
    own, plain = (Image.open(tmp_path / name).convert("RGB") for name in ("own.gif", "plain.gif"))
    assert own.tobytes() != plain.tobytes()


@pytest.mark.parametrize(
    ("status", "words"), [("unknown", "Unknown"), ("unsolvable", "cannot be won")]
)
def test_a_board_with_no_plan_shows_the_solvers_verdict(status, words):
    assert words in Replay.of_solution(np.array(TRAP), Solution(status), Rules()).verdict


def test_labels_may_be_an_array_and_an_untrusted_notebook_gets_a_still_board():
    fragment = Replay([[1, 2], [1, 2]], labels=np.array(["4p", "<b>"]))._repr_html_()
    still = fragment.partition("<pre>")[2]
    assert ("trust this notebook" in fragment, still.count("4p"), still.count("&lt;b&gt;")) == (
        True,
        2,
        2,
    )


def test_only_a_page_or_a_gif_is_saved(tmp_path):
    with pytest.raises(ValueError, match=r"\.html or \.gif"):
        Replay(TRAP).save(tmp_path / "game.png")


@pytest.mark.parametrize(
    ("names", "labels", "chosen"),
    [
        ("cat dog fox", "cat fox", {1: "cat", 2: "fox"}),
        ("cat dog", "cat fox", {1: "cat"}),
        ("Cat Dog Fox", "fox cat", {1: "Fox", 2: "Cat"}),
        ("a b", "A a", {2: "a"}),
        ("00 01 02", "1 2", {1: "01", 2: "02"}),
        ("one two", "cat fox", {1: "one", 2: "two"}),
    ],
)
def test_a_picture_goes_with_the_label_that_it_is_named_after(names, labels, chosen):
    pictures = {f"{name}.png": b"" for name in names.split()}
    found = pictures_by_kind(pictures, dict(enumerate(labels.split(), 1)))
    assert {kind: name.removesuffix(".png") for kind, (name, _) in found.items()} == chosen


def test_pages_and_frames_draw_the_fox_as_a_fox(tmp_path):
    for name, colour in {"cat": "red", "dog": "lime", "fox": "blue"}.items():
        Image.new("RGB", (8, 8), colour).save(tmp_path / f"{name}.png")
    replay = Replay([[1, 2], [1, 2]], labels=["cat", "fox"], pictures=tmp_path)
    _, fox = faces_of([replay]).values()
    picture = Image.open(io.BytesIO(base64.b64decode(fox["picture"].partition(",")[2])))
    assert picture.getpixel((4, 4))[:3] == (0, 0, 255)
    assert Faces(tmp_path, replay.labels).tile(2, 40).get_at((20, 20))[2] > 250
    options = {"boards": [[2, 2]], "symbols": ["cat", "fox"], "pictures": tmp_path}
    env = LianLianKanEnv(render_mode="rgb_array", **options)
    env.reset()
    for frame in (env.render(), Pixels(env).reset()[0]):
        red, green, blue = np.moveaxis(frame, -1, 0)
        assert ((red < 9) & (green < 9) & (blue > 246)).any()


def test_a_plan_states_its_rules_and_counts_in_the_singular(llk, tmp_path):
    (tmp_path / "b.txt").write_text("a a")
    flags = ["--gravity", "left", "--max-turns", 1, "--no-border", "--record", tmp_path / "a.html"]
    output = llk("solve", tmp_path / "b.txt", *flags)[1]
    assert "has 1 row and 2 columns" in output
    assert "solved in 1 move." in output
    page = (tmp_path / "a.html").read_text("utf-8")
    assert re.search("<title>b.txt, with .*gravity=left", page)
    rules = "gravity left; a path has at most 1 turn; it may not use the border around the board"
    assert f"Rules: {rules}; no shuffles." in page
