"""Replays and reports in a real browser."""

import shutil

import numpy as np
import pytest

from llk_agents import evaluate, write_report
from llk_env import HIDDEN, Replay, Rules, load_boards, solve

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
pytestmark = [pytest.mark.ecosystem, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")]
# Each tile that is on the board: its row, its column, and the id of its face.
TILES = """replay => [...replay.querySelectorAll(".llk-tiles use:not(.llk-gone)")].map(tile => {
    const [x, y] = tile.style.transform.match(/-?\\d+/g);
    return [y / 200, x / 200, tile.getAttribute("href")];
})"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a replay, or some HTML. The test fails on any error or request of the page."""
    page, faults, path = browser.new_page(), [], tmp_path / "page.html"
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def open_page(content, width=1000):
        if isinstance(content, Replay):
            content.save(path)
        else:
            path.write_text(content, "utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert faults == []


def first_loss(name, **arguments):
    evaluation = evaluate(
        "random", f"LianLianKan-{name}-v0", episodes=10, boards="valid", **arguments
    )
    return evaluation.replay(
        "random", next(each["game"] for each in evaluation.episodes if not each["cleared"])
    )


def shown_board(element, shape):
    board = np.zeros(shape, int)
    for row, col, face in element.evaluate(TILES):
        name = face.rpartition("-")[2]
        board[row, col] = {"wall": -1, "back": HIDDEN}.get(name) or int(name)
    return board


@pytest.mark.parametrize("name", ["Inward-6x6", "Hidden-8x8"])
def test_each_step_shows_the_board_that_python_has(visit, name):
    page = visit(replay := first_loss(name))
    element = page.locator("llk-replay")
    page.keyboard.press("Home")
    for board in [replay.board, *(step.after for step in replay.steps)]:
        assert np.array_equal(shown_board(element, board.shape), replay.seen(board))
        page.keyboard.press("ArrowRight")
    page.locator("[type=range]").fill("1")
    if replay.hidden:
        page.get_by_role("switch").check()
        assert "hindsight" in element.inner_text()
    assert np.array_equal(shown_board(element, board.shape), replay.steps[0].after)


def test_shuffles_walls_and_illegal_steps(visit):
    def stumbling(board, info):
        return info["action_mask"].argmax() if info["move"] else info["action_mask"].argmin()

    layout = [[1, 1, 1, -1, 1], [1] * 5, [1] * 5, [1, -1, 1, 1, 1]]
    evaluation = evaluate(stumbling, layout=layout, kinds=9, shuffles=2, border=False, episodes=20)
    replays = (evaluation.replay("stumbling", game) for game in range(20))
    replay = next(each for each in replays if any(step.shuffled for step in each.steps))
    page = visit(replay)
    assert "illegal" in page.locator(".llk-caption").inner_text().lower()
    for step in replay.steps:
        page.get_by_label("Next move").click()
        assert np.array_equal(shown_board(page.locator("llk-replay"), (4, 5)), step.after)


def test_it_opens_at_the_mistake_and_jumps_back_to_it(visit):
    page = visit(replay := first_loss("Gravity-8x8"))
    assert page.locator("llk-replay").inner_text().count(replay.verdict) == 1
    for leave in (lambda: None, page.get_by_label("The end").click):
        leave()
        page.get_by_text("Show the mistake").click()
        assert (
            page.locator(".llk-caption").inner_text().startswith(f"✕ Move {replay.mistake.move} ")
        )
        assert page.locator(".llk-played").count() == 1
        assert page.locator(".llk-kept").count() == len(replay.mistake.better) > 0


def test_two_replays_in_one_notebook_are_apart(visit):
    one = Replay([[1, 1, 2, 2]], [((0, 0), (0, 1))], labels=["a", "b"])
    other = Replay([[1], [1]], [((0, 0), (1, 0))], labels=["z"])
    page = visit(f"<meta charset=utf-8>{one._repr_html_()}{other._repr_html_()}")
    first, second = page.locator("llk-replay").all()
    faces = [each.evaluate(TILES)[0][2] for each in (first, second)]
    assert [page.locator(face).text_content().strip() for face in faces] == ["a", "z"]
    page.keyboard.press("Tab")
    page.keyboard.press("End")
    assert [len(each.evaluate(TILES)) for each in (first, second)] == [2, 2]


def test_labels_are_text(visit):
    labels = ["</script>", "猫", "<img src=x>'\""]
    moves = [((0, col), (1, col)) for col in range(3)]
    page = visit(Replay([[1, 2, 3]] * 2, moves, labels=labels, title=labels[2]))
    assert page.title().startswith(labels[2])
    for label in labels:
        assert label in page.locator(".llk-caption").inner_text()
        page.keyboard.press("ArrowRight")


def test_a_wide_board_and_a_report_fit_a_phone(visit, tmp_path):
    board = load_boards("LianLianKan-8x18-v0", "valid")[0]
    write_report(
        evaluate(["random", "first"], "LianLianKan-8x18-v0", episodes=5), tmp_path / "r.html"
    )
    for content in (
        Replay(board, solve(board).moves, Rules()),
        (tmp_path / "r.html").read_text("utf-8"),
    ):
        page = visit(content, width=360)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator(".llk-board").first.bounding_box()["width"] > 320
