"""The kernels that write features have no plain twin, so this checks their hardest feature."""

import itertools

import numpy as np
import pytest
import torch

from llk_agents.networks.bags import describe_pairings, describe_tiles
from llk_agents.networks.features import pairings, tiles
from llk_env import Rules, legal_moves


def plain_cost(board, a, b, rules):
    """The cheapest two-turn path: 1 for a tile with a legal pair, 3 for another, 16 for a wall."""
    costs = np.where(board > 0, 3, np.where(board < 0, 16, 0))
    for cell in itertools.chain(*legal_moves(board, rules)):
        costs[cell] = 1
    costs[a] = costs[b] = 0
    costs = np.pad(costs, 1, constant_values=0 if rules.border else 99)
    totals = []
    for grid, (row_a, col_a), (row_b, col_b) in ((costs, a, b), (costs.T, a[::-1], b[::-1])):
        for row in range(-1, len(grid) - 1) if col_a != col_b else ():
            path = np.zeros(grid.shape, bool)
            path[min(row, row_a) + 1 : max(row, row_a) + 2, col_a + 1] = True
            path[min(row, row_b) + 1 : max(row, row_b) + 2, col_b + 1] = True
            path[row + 1, min(col_a, col_b) + 1 : max(col_a, col_b) + 2] = True
            totals.append(grid[path].sum())
    return min(*totals, 15)


def numbers_of(feature, rows):
    """The numbers that chose a feature's rows, for those of `rows` that belong to it."""
    first, *shape = feature
    own = rows[(rows >= first) & (rows < first + np.prod(shape))]
    return np.unravel_index(own - first, shape)


@pytest.mark.parametrize("border", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_path_costs_equal_a_plain_search(seed, border):
    rules, cpu = Rules(border=border), torch.device("cpu")
    board = (
        np.random.default_rng(seed)
        .permutation([-1, -1, *[0] * 4, *range(1, 7)] + [*range(1, 7)] * 3)
        .reshape(5, 6)
    )
    kinds = dict.fromkeys(board[board > 0].tolist())  # in the order of their first tiles
    cells = [list(map(tuple, np.argwhere(board == kind).tolist())) for kind in kinds]
    each_two = [
        plain_cost(board, *two, rules) for own in cells for two in itertools.combinations(own, 2)
    ]
    found = describe_pairings(board, rules, cpu).pairings.items.numpy()
    assert numbers_of(pairings._PATH, found)[1].tolist() == each_two
    each_way = [
        plain_cost(board, *two, rules) for own in cells for two in itertools.permutations(own, 2)
    ]
    found = describe_tiles(board, None, rules, cpu).tiles.items.numpy()
    assert numbers_of(tiles._PATH, found)[1].tolist() == each_way
