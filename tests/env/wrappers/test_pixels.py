import gymnasium as gym
import numpy as np
import pygame
import pytest

from llk_env.wrappers import Pixels, Planes, Text, TwoClick

BOARD = [[1, 2, 2, 1], [3, -1, 0, 3]]


def tiles_of(frame, cell):
    rows, cols = frame.shape[0] // cell, frame.shape[1] // cell
    return frame.reshape(rows, cell, cols, cell, 3).swapaxes(1, 2).reshape(rows * cols, -1)


@pytest.mark.parametrize("cell", [4, 8, 16, 48])
def test_all_127_kinds_a_wall_and_an_empty_cell_differ(cell):
    board = np.append(np.repeat(np.arange(1, 128), 2), [0, -1]).reshape(16, 16)
    frame, _ = Pixels(gym.make("LianLianKan-v0", boards=board), cell).reset()
    tiles = tiles_of(frame, cell).astype(int)
    assert np.array_equal(tiles[0:254:2], tiles[1:254:2])
    distinct = np.vstack([tiles[0:254:2], tiles[254:]])
    distances = np.array([np.abs(distinct - tile).mean(axis=1) for tile in distinct])
    assert distances[np.triu_indices(129, 1)].min() > 3


def test_a_frame_depends_only_on_the_board_and_the_selection():
    env = Pixels(TwoClick(gym.make("LianLianKan-v0", boards=BOARD)))
    plain, _ = env.reset()
    assert (plain.shape, plain.dtype) == ((16, 32, 3), np.uint8)
    changed = (tiles_of(env.step(2)[0], 8) != tiles_of(plain, 8)).any(axis=1)
    assert np.flatnonzero(changed).tolist() == [2]
    after = env.step(1)[0]
    assert np.array_equal(after, env.reset(options={"board": [[1, 0, 0, 1], BOARD[1]]})[0])


def test_labels_add_a_margin_of_numbers():
    plain, labelled = (
        Pixels(gym.make("LianLianKan-v0", boards=BOARD), 48, each).reset()[0]
        for each in (False, True)
    )
    assert np.array_equal(labelled[48:, 48:], plain)
    tiles = tiles_of(labelled, 48)
    assert len(np.unique(tiles[:5], axis=0)) == 5
    assert np.array_equal(tiles[[5, 10]], tiles[[1, 2]])


def test_own_pictures(tmp_path):
    picture = pygame.Surface((9, 9))
    picture.fill((255, 0, 255))
    pygame.image.save(picture, tmp_path / "a.png")
    env = Pixels(gym.make("LianLianKan-v0", boards=BOARD), pictures=tmp_path)
    assert np.abs(env.reset()[0][3, 4] - [255, 0, 255]).max() < 9
    assert env.spec.to_json()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda env: Pixels(env, cell=0), "cell"),
        (lambda env: Pixels(Planes(env)), "needs boards"),
        (lambda env: Text(TwoClick(env)), "TwoClick"),
        (lambda _: Pixels(gym.make_vec("LianLianKan-v0", 10**4), 256), "memory"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(gym.make("LianLianKan-v0"))
