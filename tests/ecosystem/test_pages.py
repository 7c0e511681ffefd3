"""Replays and reports in a real browser."""

import html
import re
import shutil

import numpy as np
import pytest

from llk_agents import evaluate, evaluate_suite, write_report
from llk_env import HIDDEN, Replay, Rules, load_boards, solve

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
pytestmark = [pytest.mark.ecosystem, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")]
# Each tile that is on the board: its row, its column, and the id of its face.
TILES = """replay => [...replay.querySelectorAll(".llk-tiles use:not(.llk-gone)")].map(tile => {
    const [x, y] = tile.style.transform.match(/-?\\d+/g);
    return [y / 200, x / 200, tile.getAttribute("href")];
})"""
# The tiles and the caption at each step, fetched at once.
STEPS = f"""replay => Array.from({{ length: Number(replay.slider.max) + 1 }}, (_, at) => {{
    replay.querySelector(at ? "[data-do=next]" : "[data-do=first]").click();
    return [({TILES})(replay), replay.querySelector(".llk-caption").textContent];
}})"""
# The size in pixels of the letters on each tile of an element.
LABEL_PIXELS = """part => [...part.querySelectorAll("use")].map(tile => {
    const letters = document.querySelector(`${tile.getAttribute("href")} text`);
    return letters.getAttribute("font-size") * tile.getScreenCTM().a;
})"""
FIGURES = ".results td span, .results tbody th"
G6, G8 = "LianLianKan-Gravity-6x6-v0", "LianLianKan-Gravity-8x8-v0"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def measure(expression):
    """Writes a script that measures every element at once, as `one` and its `rect`."""
    return f"all => all.map(one => (rect => {expression})(one.getBoundingClientRect()))"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE).new_context()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a replay, a report or some HTML. Any error or request of the page fails the test."""
    page, faults, path = browser.new_page(), [], tmp_path / "page.html"
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on(
        "request",
        lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url),
    )

    def open_page(content, width=1000, height=800, **options):
        if isinstance(content, Replay):
            content.save(path)
        elif isinstance(content, str):
            path.write_text(content, "utf-8")
        else:
            write_report(content, path, **options)
        page.set_viewport_size({"width": width, "height": height})
        page.goto("about:blank")  # or the browser would keep the last page, and only move in it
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


def board_of(tiles, shape):
    board = np.zeros(shape, int)
    for row, col, face in tiles:
        name = face.rpartition("-")[2]
        board[row, col] = {"wall": -1, "back": HIDDEN}.get(name) or int(name)
    return board


@pytest.mark.parametrize("name", ["Inward-6x6", "Hidden-8x8"])
def test_each_step_shows_the_board_that_python_has(visit, name):
    page = visit(replay := first_loss(name))
    element = page.locator("llk-replay")
    assert ("In hindsight" in page.locator(".llk-caption").inner_text()) == replay.hidden
    boards = [replay.board, *(step.after for step in replay.steps)]
    for board, (tiles, _) in zip(boards, element.evaluate(STEPS), strict=True):
        assert np.array_equal(board_of(tiles, board.shape), replay.seen(board))
    page.locator("[type=range]").fill("1")
    if replay.hidden:
        page.get_by_role("switch").check()
    assert np.array_equal(board_of(element.evaluate(TILES), board.shape), replay.steps[0].after)


def test_shuffles_walls_and_illegal_steps(visit):
    def stumbling(board, info):
        return info["action_mask"].argmax() if info["move"] else info["action_mask"].argmin()

    layout = [[1, 1, 1, -1, 1], [1] * 5, [1] * 5, [1, -1, 1, 1, 1]]
    evaluation = evaluate(stumbling, layout=layout, kinds=9, shuffles=2, border=False, episodes=20)
    replays = (evaluation.replay("stumbling", game) for game in range(20))
    replay = next(each for each in replays if any(step.shuffled for step in each.steps))
    page = visit(replay)
    assert "illegal" in page.locator(".llk-caption").inner_text().lower()
    _, *shown = page.locator("llk-replay").evaluate(STEPS)
    for step, (tiles, caption) in zip(replay.steps, shown, strict=True):
        assert np.array_equal(board_of(tiles, (4, 5)), step.after)
        assert ("No pair was legal" in caption) == step.shuffled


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


@pytest.mark.parametrize(("width", "height", "label"), [(390, 660, "south"), (844, 340, "三条")])
def test_a_plan_can_be_followed_on_a_phone(visit, width, height, label):
    board = load_boards("LianLianKan-8x18-v0", "valid")[0]
    moves = solve(board, time_limit=None).moves
    page = visit(Replay(board, moves, Rules(), labels=[label] * 36), width, height)
    assert "Board cleared" not in page.locator("main").inner_text()
    assert "(row, column)" in page.locator("main").inner_text()
    for _ in range(3):
        page.get_by_label("Next move").click()
    page.reload()
    assert page.locator(".llk-caption").inner_text().startswith("Move 4 of 72")
    assert page.locator(".llk-faded").count() == 0
    for part in (".llk-board", ".llk-pair", ".llk-controls", ".llk-caption"):
        box = page.locator(part).bounding_box()
        assert (box["x"] + box["width"] <= width, box["y"] + box["height"] <= height) == (
            True,
            True,
        )
    assert min(page.locator(".llk-pair").evaluate(LABEL_PIXELS)) >= 12
    page.get_by_text("Enlarge the board").click()
    assert min(page.locator(".llk-tiles").evaluate(LABEL_PIXELS)) >= 9.9
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_tick_and_a_cross_on_one_tile_can_both_be_seen(visit):
    evaluation = evaluate("random", G8, episodes=30, boards="valid")
    replays = (evaluation.replay("random", game) for game in range(30))
    mistakes = (each for each in replays if each.mistake)
    page = visit(
        next(
            one
            for one in mistakes
            if any({*one.mistake.played} & {*pair} for pair in one.mistake.better)
        )
    )
    on_top = """sign => {
        const box = sign.getBoundingClientRect();
        const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
        return top.parentElement.getAttribute("class") === sign.getAttribute("class");
    }"""
    signs = page.locator(".llk-signs > g").all()
    assert [sign.evaluate(on_top) for sign in signs] == [True] * max(len(signs), 4)


@pytest.mark.parametrize("all_columns", [False, True])
def test_no_figure_of_a_report_is_cut_off(visit, all_columns):
    policies = {"runs/ppo_gravity8x8_lr3e-4_seed0/best_model.zip": "first", "random": "random"}
    page = visit(evaluate(policies, G6, episodes=10), all_columns=all_columns)
    assert ("mean return" in page.content()) == all_columns
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.reload()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert max(page.locator(FIGURES).evaluate_all(measure("rect.right"))) <= width
        figures = page.locator(".results td span", has_text=".")
        assert set(figures.evaluate_all(measure("one.getClientRects().length"))) == {1}
        bars = page.locator(".bars").last.locator("i")
        assert len(set(bars.evaluate_all(measure("Math.round(rect.width)")))) == 1


def test_a_suite_has_an_overview_and_builds_a_replay_when_it_is_opened(visit):
    ids = [f"LianLianKan-{name}-v0" for name in ("Gravity-6x6", "Inward-6x6", "Gravity-8x8")]
    page = visit(evaluate_suite(["random", "first"], ids, boards="valid", episodes=4), 1280)
    assert page.locator("table").first.locator("thead th").count() == 1 + 3 + 1
    assert page.locator(".llk-board").count() == 0
    page.get_by_role("link", name="Gravity-8x8").click()
    section = page.locator("section:target")
    assert section.locator("h2").inner_text() == "Gravity-8x8"
    section.locator(".policy > summary").first.click()
    section.locator(".llk-board").wait_for()
    assert page.locator(".llk-board").count() == 1
    section.get_by_text("Back to the overview").click()
    assert page.locator("h1:target").bounding_box()["y"] >= -1


def test_a_wide_overview_fits_on_paper(visit):
    evaluations = [
        evaluate("first", rows=2, cols=cols, kinds=1, episodes=1) for cols in range(2, 11)
    ]
    page, paper = visit(evaluations, 2000), 680
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.evaluate(f"document.body.style.width = '{paper}px'")
    assert max(page.locator(FIGURES).evaluate_all(measure("rect.right"))) <= paper


def test_the_keys_step_the_game_in_view(visit):
    page = visit(
        evaluate({"a": "random", "b": "random"}, G8, episodes=2, boards="valid"), height=600
    )
    replays = page.locator(".policy > .game llk-replay")
    replays.first.get_by_label("Previous move").click()
    for place in (1, 0):
        before = replays.evaluate_all(measure("Number(one.dataset.at)"))
        replays.nth(place).evaluate("replay => replay.scrollIntoView()")
        page.keyboard.press("ArrowRight")
        before[place] += 1
        assert replays.evaluate_all(measure("Number(one.dataset.at)")) == before
        page.mouse.click(990, 5)


def test_the_board_the_slider_the_switch_and_the_address_agree(visit, tmp_path):
    page = visit(replay := first_loss("Hidden-8x8"))
    element, slider = page.locator("llk-replay"), page.locator("[type=range]")

    def check(at, is_up):
        board = replay.steps[at].before
        page.locator(f"llk-replay[data-at='{at}']").wait_for()
        shown = board_of(element.evaluate(TILES), board.shape)
        assert np.array_equal(shown, board if is_up else replay.seen(board))
        assert (slider.input_value(), page.get_by_role("switch").is_checked()) == (str(at), is_up)
        assert re.search(f"#{at}-[0-9a-f]{{6}}{'-up' * is_up}$", page.evaluate("location.href"))

    slider.fill("3")
    page.get_by_role("switch").check()
    page.goto("about:blank")
    page.go_back()
    check(3, True)
    page.evaluate("location.hash = 1")
    check(1, False)
    page.go_back()
    check(3, True)
    replay = Replay([[1, 1]] * 5, [((row, 0), (row, 1)) for row in range(5)], hidden=True)
    replay.save(tmp_path / "page.html")
    page.reload()
    check(0, False)


def test_a_replay_keeps_its_size_in_a_frame_that_fits_its_content(visit):
    content = html.escape(f"<!doctype html>{Replay([[1, 2] * 4] * 8)._repr_html_()}")
    page = visit(f'<meta charset=utf-8><iframe width=900 height=150 srcdoc="{content}"></iframe>')
    fit = "frame => frame.height = frame.contentDocument.body.scrollHeight"
    heights = {page.locator("iframe").evaluate(fit) for _ in range(4)}
    assert len(heights) == 1
    assert heights.pop() > 480


def test_an_opened_game_hears_the_keys_and_a_closed_one_stops(visit):
    page = visit(evaluate("random", G8, episodes=10, boards="valid"))
    page.clock.install()
    page.locator(".others > summary").click()
    game = page.locator(".others .game").first
    game.locator("summary").click()
    game.locator(".llk-board").wait_for()
    replay = game.locator("llk-replay")
    start = int(replay.get_attribute("data-at"))
    page.keyboard.press("ArrowRight")
    assert replay.get_attribute("data-at") == str(start + 1)
    page.keyboard.press("p")
    assert replay.locator("[data-do=play]").get_attribute("aria-pressed") == "true"
    page.locator(".others > summary").click()
    replay.locator("[data-do=play][aria-pressed=false]").wait_for(state="attached")
    stopped = replay.get_attribute("data-at")
    page.clock.run_for(5000)
    assert replay.get_attribute("data-at") == stopped


def test_a_game_that_illegal_moves_ended_opens_at_the_first(visit):
    def stumbling(board, info):
        return info["action_mask"].argmax() if info["move"] < 2 else info["action_mask"].argmin()

    page = visit(evaluate(stumbling, G8, episodes=1, boards="valid", max_illegal=3))
    assert page.locator(".llk-caption").inner_text().startswith("Move 3 of 5")
    assert "Illegal moves ended this game" in page.locator("llk-replay").inner_text()
