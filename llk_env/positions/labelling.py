"""Labelled positions to train on."""

from typing import Any

from llk_env.core import checks
from llk_env.core.progress import progress_bar
from llk_env.envs.setup import Setup
from llk_env.envs.used_boards import UsedBoards
from llk_env.planning.threads import checked_threads
from llk_env.positions.games import Sieve, check_has_verdicts, first_positions
from llk_env.positions.sets import free_for_training
from llk_env.positions.table import Positions, joined
from llk_env.tasks.naming import as_an_id, spelt_out

_BYTES_FOR_A_MOVE, _OTHER_BYTES = 5, 100  # of each position; most of the latter remember its key
_USUAL_MOVES = 20


def label_positions(
    env_id: str,
    count: int,
    seed: int = 0,
    *,
    decisive: bool = True,
    threads: int = 1,
    **arguments: Any,
) -> Positions:
    """Follows random winning moves from new deals, and labels every move of each position.

    It keeps the positions in which the solver decides every move. None comes twice, or is in a
    set of positions, even mirrored or with its kinds renamed.

    Args:
        env_id: An id without hidden tiles or shuffles.
        count: How many. A smaller count gives the first of the same positions.
        seed: Chooses the deals and the moves. Different seeds play different games.
        decisive: Keep only the positions in which some move loses.
        threads: How many share the games. That changes no result.
        **arguments: For the environment. With `boards` or `levels`, the games start from those.
    """
    setup = Setup(env_id, **arguments)
    count, seed = checks.integer("count", count, 1), checks.integer("seed", seed, 0)
    decisive, threads = checks.boolean("decisive", decisive), checked_threads(threads)
    check_has_verdicts(setup)
    game = Setup(**as_an_id(spelt_out(env_id, arguments)))
    UsedBoards.of(setup).check_none_is_for_reporting(game)
    _check_fits(setup, count, _USUAL_MOVES)
    if setup.board_count:
        seed <<= 40  # each pass over the boards takes the next seed, so leave room for those
    sieve, parts = Sieve(decisive, free_for_training(setup)), []
    with progress_bar(count, "labelling", True, delay=1, unit="position") as bar:
        for part in first_positions(setup, count, seed, sieve, threads):
            _check_fits(setup, count, part.legal.shape[1])
            parts.append(part)
            bar.update(len(part))
    return joined(parts)


def _check_fits(setup: Setup, count: int, moves: int) -> None:
    rows, cols = setup.task.shape
    size = count * (rows * cols + _BYTES_FOR_A_MOVE * moves + _OTHER_BYTES)
    checks.array_bytes(f"{count:,} positions", size, "ask for fewer, with a seed for each part")
