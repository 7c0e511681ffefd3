import pickle
import shutil

import gymnasium as gym
import numpy as np
import pygame
import pytest
from wcwidth import wcswidth

from llk_env import LianLianKanEnv
from llk_env.drawing import painter
from llk_env.drawing.faces import Faces
from llk_env.drawing.text import read_symbols
from support import assert_same


def test_text_has_numbers_walls_and_the_last_link():
    env = LianLianKanEnv("ansi", boards=[[1, 2, 1], [2, -1, 0]], shuffles=1)
    env.reset(seed=0)
    env.step(env.encode((0, 0), (0, 2)))
    assert env.render().splitlines() == [
        "      0  1  2",
        "      +  -  +",
        " 0    *  2  *",
        " 1    2  #  .",
        "",
        "pairs left: 1   shuffles left: 1",
    ]


def test_wide_symbols_stay_aligned():
    env = LianLianKanEnv("ansi", boards=[[1, 1, 2], [2, 3, 3]], symbols=["猫", "🍎", "x"])
    env.reset()
    header, _, *rows = env.render().splitlines()[:4]
    assert {wcswidth(line) for line in rows} == {len(header)}


@pytest.mark.parametrize("symbols", [["a", "a"], ["\x1b[2J"], ["#"], [7], ["2"], 5])
def test_bad_symbols(symbols):
    with pytest.raises((ValueError, TypeError), match="symbol"):
        LianLianKanEnv(symbols=symbols)


def test_a_frame_shows_the_link_through_the_ring_and_the_counters():
    env = LianLianKanEnv("rgb_array", boards=[[1, 2, 2, 1]])
    env.reset()
    before = env.render()
    env.step(env.encode((0, 0), (0, 3)))
    after = env.render()
    assert (after.dtype, after.shape) == (np.uint8, before.shape)
    ring = slice(painter.BAR_HEIGHT, painter.BAR_HEIGHT + 26)
    assert (after[ring] == painter.GOLD).all(axis=2).any()
    assert not (before == painter.GOLD).all(axis=2).any()
    assert not np.array_equal(before[: painter.BAR_HEIGHT], after[: painter.BAR_HEIGHT])


@pytest.mark.parametrize(("rows", "cols"), [(60, 17), (17, 60), (32, 32), (1, 2)])
def test_any_board_fits_a_laptop(rows, cols):
    env = LianLianKanEnv("rgb_array", rows=rows, cols=cols)
    env.reset()
    height, width, _ = env.render().shape
    assert width <= 1280
    assert height <= 680


def test_faces_differ_in_shape_and_all_127_differ():
    faces = Faces()
    tiles = np.array(
        [pygame.surfarray.array3d(faces.tile(kind, 32)) for kind in range(1, 128)], int
    )
    inked = tiles[:42, 3:-3, 3:-5].min(axis=3) < 150
    overlap = (inked[:, None] & inked).sum(axis=(2, 3)) / (inked[:, None] | inked).sum(axis=(2, 3))
    assert overlap[np.triu_indices(42, 1)].max() < 0.85
    distance = np.array([np.abs(tiles - tile).mean(axis=(1, 2, 3)) for tile in tiles])
    assert distance[np.triu_indices(127, 1)].min() > 4


def test_own_pictures_in_natural_order(tmp_path):
    for name, colour in (("10.png", (1, 2, 250)), ("2.png", (250, 2, 1))):
        picture = pygame.Surface((30, 20))
        picture.fill(colour)
        pygame.image.save(picture, tmp_path / name)
    assert Faces(tmp_path).tile(1, 40).get_at((20, 18)).r > 240
    (tmp_path / "3.png").write_text("no picture")
    with pytest.raises(ValueError, match=r"3\.png"):
        LianLianKanEnv(pictures=tmp_path)


def test_human_mode_opens_and_closes_a_window():
    envs = gym.make_vec("LianLianKan-v0", 3, render_mode="human")
    envs.reset()
    assert pygame.display.get_surface().get_width() > 600
    envs.close()
    assert pygame.display.get_surface() is None


def test_record_video(tmp_path):
    pytest.importorskip("moviepy")  # which the newest Python may lack
    env = gym.make("LianLianKan-v0", rows=2, cols=2, render_mode="rgb_array")
    env = gym.wrappers.RecordVideo(env, str(tmp_path / "videos"))
    env.reset()
    for _ in range(2):
        env.step(env.unwrapped.legal_actions()[0])
    env.close()
    assert next((tmp_path / "videos").glob("*.mp4")).stat().st_size > 1000


def test_a_pickle_needs_none_of_the_users_files(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "symbols.txt").write_text('"@";"%"')
    pygame.image.save(pygame.Surface((9, 9)), tmp_path / "own" / "1.png")
    files = {"symbols": tmp_path / "own" / "symbols.txt", "pictures": tmp_path / "own"}
    envs = [LianLianKanEnv(mode, rows=2, cols=4, **files) for mode in ("ansi", "rgb_array")]
    for env in envs:
        env.reset(seed=0)
    saved = pickle.dumps(envs)
    shutil.rmtree(tmp_path / "own")
    assert_same([env.render() for env in pickle.loads(saved)], [env.render() for env in envs])
    assert "@" in envs[0].render()


def test_no_live_tile_looks_removed():
    env = LianLianKanEnv("rgb_array", preset="LianLianKan-Gravity-6x6-v0")
    env.reset(seed=0)
    assert not env.step(env.encode((3, 3), (3, 4)))[4]["illegal"]
    frame = env.render()
    env.set_state(env.get_state())
    assert np.array_equal(frame, env.render())


def test_human_mode_without_a_display_warns(monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    for name in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.warns(UserWarning, match="no display"):
        LianLianKanEnv("human").reset()


@pytest.mark.parametrize("content", ["@ % ;", '"@";"%";\n;', "@，%\r\n;\r\n"])
def test_a_file_of_symbols_as_people_save_it(tmp_path, content):
    (tmp_path / "symbols.txt").write_text(content, "utf-8")
    assert read_symbols(tmp_path / "symbols.txt") == {1: "@", 2: "%", 3: ";"}
