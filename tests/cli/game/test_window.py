"""The windows, driven by real mouse and key events."""

import time

import numpy as np
import pygame
import pytest

from llk_cli.game.game import Game
from llk_cli.game.levels import LevelGame
from llk_cli.game.player import PlayWindow
from llk_cli.game.showings import fresh_games
from llk_cli.game.watcher import WatchWindow
from llk_env import solve
from llk_env.drawing import painter
from llk_env.drawing.faces import Faces
from support import needs_torch

TRAP = [[3, 3, -1, 1, 2, 1, 2]]  # without the ring, the only move leads to a dead end


@pytest.fixture(autouse=True)
def _close_display():
    yield
    pygame.display.quit()


def window_on(board=None, **arguments):
    given = arguments if board is None else {"boards": board, **arguments}
    return PlayWindow(Game.for_player(given, seed=0), Faces())


def click_at(window, *points, button=1, wait=0.0):
    for point in points:
        pygame.event.post(pygame.event.Event(pygame.MOUSEBUTTONDOWN, pos=point, button=button))
    window.frame(0)
    window.frame(wait)


def click(window, *cells, wait=1.0):
    click_at(window, *(window.geometry.centre(cell) for cell in cells), wait=wait)


def press(window, *keys):
    for key in keys:
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.key.key_code(key)))
    window.frame(0)


def think(window):
    press(window, "w")
    while window.game.thinking:
        window.frame(0)
        time.sleep(0.005)


@pytest.mark.parametrize("preset", ["LianLianKan-v0", "LianLianKan-Gravity-6x6-v0"])
def test_a_whole_game_by_clicks(preset):
    window = window_on(preset=preset)
    for move in solve(window.game.board, window.game.env.rules, None).moves:
        click(window, *move)
    assert window.game.won
    assert window.game.info["shuffles_left"] == 3


def test_a_game_by_keys():
    window = window_on([[1, 1]])
    press(window, "right", "space", "right", "return")
    assert window.game.won
    press(window, "r")
    assert window.game.board.tolist() == [[1, 1]]
    press(window, "q")
    assert not window.running


@pytest.mark.parametrize("size", [(320, 260), (801, 599), (1900, 400), (500, 1000)])
def test_a_click_maps_to_the_cell_drawn_there(size):
    window = window_on([[1, 1, -1], [0, 2, 2]])
    pygame.display.set_mode(size, pygame.RESIZABLE)
    for cell in ((0, 0), (0, 1), (1, 1), (1, 2)):
        box = window.geometry.rect(*cell)
        click_at(window, box.topleft)
        assert window.game.selected == cell
        assert window.surface.get_at((box.centerx, box.top))[:3] == (255, 120, 30)
        nowhere = [
            window.geometry.centre(other) for other in ((0, 2), (1, 0), (-1, 0), (0, -1), (0, 3))
        ]
        click_at(window, *nowhere)
        click_at(window, box.center, button=4)
        assert window.game.selected == cell
        click_at(window, (box.right - 1, box.bottom - 1))
        assert window.game.selected is None


def test_fast_clicks_remove_two_tiles_and_leave_no_stale_choice():
    window = window_on([[1, 1, 1, 1]])
    click(window, (0, 0), (0, 1), (0, 1), (0, 0), (0, 2), wait=0)
    assert window.game.board.tolist() == [[0, 0, 1, 1]]
    assert window.game.selected == (0, 2)
    press(window, "u")
    assert window.game.selected is None


def test_clicks_and_hints_while_tiles_fall():
    window = window_on([[2, 0], [1, 0], [1, 2]], gravity="down")
    click(window, (1, 0), (2, 0), wait=0.3)
    click(window, (2, 0), wait=0)
    assert window.moving()
    assert window.game.selected is None
    press(window, "h")
    assert not window.moving()
    assert window.game.hinted == [(2, 0), (2, 1)]


def test_undo_and_redo_in_one_column():
    board = [[2, 3], [1, 3], [1, 2]]
    window = window_on(board, gravity="down")
    click(window, (1, 0), (2, 0))
    after = window.game.board.tolist()
    press(window, "u")
    assert window.game.board.tolist() == board
    press(window, "u", "y")
    assert window.game.board.tolist() == after == [[0, 3], [0, 3], [2, 2]]


def test_undo_across_shuffles():
    window = window_on()
    seen = [window.game.env.get_state()]
    for _ in range(3):
        press(window, "s")
        seen.append(window.game.env.get_state())
    press(window, "s")
    assert window.game.message == "No shuffle is left."
    for state in seen[-2::-1]:
        press(window, "u")
        assert window.game.env.get_state() == state
    press(window, "y", "y")
    assert window.game.env.get_state() == seen[2]


def test_the_last_shuffle_comes_before_game_over():
    window = window_on(TRAP, border=False, shuffles=1)
    click(window, (0, 0), (0, 1))
    assert (window.game.over, window.game.info["shuffles_left"]) == (False, 0)
    assert "shuffled" in window.game.message


def test_a_dead_end_is_shown_and_can_be_undone():
    window = window_on(TRAP, border=False, shuffles=0)
    click(window, (0, 0), (0, 1))
    assert window.game.verdict == "Dead end"
    click_at(window, window.button_rect(2).center)
    assert not window.game.over


def test_wise_hints_win_the_game_or_say_that_it_is_lost():
    window = window_on(rows=4, cols=6, border=False, shuffles=0)
    while not window.game.over:
        think(window)
        click(window, window.game.hinted[0], window.game.hinted[-1])
    assert window.game.won
    window = window_on(TRAP, border=False)
    think(window)
    assert "no longer winnable" in window.game.message


def test_a_wise_hint_for_an_old_position_is_dropped():
    window = window_on()
    press(window, "w", "s")
    assert not window.game.thinking
    assert window.game.hinted is None


def test_defaults_for_players():
    assert window_on(preset="LianLianKan-Onet-v0").game.info["shuffles_left"] == 4
    assert window_on(layout=[[1, 1, 1, -1, 1]], border=False).game.message.endswith("no win.")


@needs_torch
def test_watching_pauses_steps_and_shows_ratings():
    games = fresh_games("ppo", "LianLianKan-Gravity-6x6-v0", {}, 0)
    window = WatchWindow(next(games), lambda: next(games), 1.0)
    press(window, "space")
    window.frame(5)
    rated = pygame.surfarray.array3d(window.surface)
    press(window, "o")
    assert not np.array_equal(pygame.surfarray.array3d(window.surface), rated)
    assert window.at == 0
    press(window, "right", "right", "=", "=", "-")
    assert (window.at, window.speed) == (2, 2)
    press(window, "space")
    window.frame(0.5)
    assert window.at == 3
    press(window, "left")
    assert (window.at, window.paused) == (2, True)
    press(window, "n")
    assert (window.at, window.film.replay.title) == (0, "ppo, seed 1 of LianLianKan-Gravity-6x6-v0")


def test_with_hidden_tiles_the_game_shows_and_tells_nothing():
    window = window_on(preset="LianLianKan-Hidden-8x8-v0")
    game, covered = window.game, tuple(np.argwhere(window.game.board == -2)[0])
    click(window, covered)
    assert (game.selected, "face down" in game.message) == (None, True)
    think(window)
    assert (game.hinted, "face down" in game.message) == (None, True)
    for move in solve(game.env.get_state()["board"], game.env.rules, None).moves:
        click(window, *move, wait=0.3)
        window.frame(1)
    assert game.won


def test_the_ending_hides_no_tile():
    window = window_on(TRAP, border=False, shuffles=0)
    click(window, (0, 0), (0, 1))
    banner = (pygame.surfarray.array3d(window.surface) == painter.CORAL).all(axis=2).any(axis=0)
    assert banner[: painter.BAR_HEIGHT].all()
    assert not banner[painter.BAR_HEIGHT :].any()


def test_a_pack_goes_on_to_its_next_level_after_a_moment():
    game = LevelGame({"boards": [[[1, 1, 0, 0]], [[1, 1, 2, 2]]]}, 0, 1)
    window = PlayWindow(game, Faces(None, None))
    game.link((0, 0), (0, 1))
    window.frame(1)
    assert (game.level, game.verdict) == (1, "Level 1 cleared!")
    window.frame(2)
    assert (game.title, game.info["pairs_left"]) == ("Level 2 of 2", 2)
