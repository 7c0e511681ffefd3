"""The manual's snippets run, its commands parse and its links lead somewhere."""

import re
import runpy
import shlex

import gymnasium as gym
import pytest

from llk_agents import evaluate
from llk_cli import _parser
from llk_env.wrappers import Text
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

SLOW = ("README", "ecosystem", "jax", "language-models", "levels", "sb3", "training")
MARKS = dict.fromkeys(SLOW, pytest.mark.ecosystem)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=MARKS.get(page.stem, ()))
        for page in PAGES
        if blocks(page, "python")
    ],
)
def test_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    names = {"__name__": "snippet"}
    for block in blocks(page, "python"):
        if page.stem != "sb3" or "model = PPO" not in block:  # one model is trained in full
            block = re.sub(r"learn\(\d+_000", "learn(2000", block)
        exec(compile(block, str(page), "exec"), names)
    gym.registry.pop("Fruit-v0", None)
    if page.stem == "sb3":
        _, mine = evaluate(["greedy", "runs/mine"], names["env_id"], boards="valid").results
        assert mine["difference"] > 0.02


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_resolve(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("llk "):
            assert (
                _parser().parse_args(shlex.split(line.partition(" > ")[0], comments=True)[1:]).run
            )
    text = page.read_text("utf-8")
    for target, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', text):
        path = page.parent / target if target else page
        assert path.exists()
        assert not anchor or anchor in anchors(path)


@pytest.mark.ecosystem
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_tables_are_those_of_the_stored_games(page):
    tool, text = runpy.run_path(str(ROOT / "tools" / "update_tables.py")), page.read_text("utf-8")
    assert tool["TABLE"].sub(tool["printed"], text) == text


def test_the_recording_is_small():
    assert (ROOT / "docs" / "images" / "game.gif").stat().st_size < 10**6


def test_the_prompt_in_the_manual_is_the_real_one():
    env = Text(gym.make("LianLianKan-Gravity-6x6-v0"))
    prompt = f"{env.instructions}\n\n{env.reset(seed=0)[0]}\n"
    assert blocks(ROOT / "docs" / "language-models.md", "text") == [prompt]


def test_the_readme_trains_as_the_manual_does():
    first = blocks(ROOT / "docs" / "sb3.md", "python")[0]
    assert first in blocks(ROOT / "README.md", "python")
    assert len(first.splitlines()) <= 11


def test_the_manuals_board_can_be_solved(llk, tmp_path):
    (tmp_path / "board.txt").write_text(*blocks(ROOT / "docs" / "solver.md", "text"))
    assert "solved in 3 moves" in llk("solve", tmp_path / "board.txt")[1]
