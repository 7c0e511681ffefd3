"""A batch of running games: the one owner of engine state, under both environments."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import psutil

from llk_env import _checks
from llk_env._checks import Array
from llk_env._config import Config, playable
from llk_env._kernels import dealing, episode
from llk_env._kernels.episode import BEGIN, DEAL, RESUME, SKIP, Games
from llk_env._solver import node_cost, solve
from llk_env._storage import make_boards, most_pairs

# What `deal="solvable"` may spend, in the units of `node_cost`.
_WORK_FOR_ONE_DEAL = 60_000_000
_WORK_IN_ALL = 600_000_000
_MOST_DEALS = 2_000


class Engine:
    def __init__(self, config: Config, count: int) -> None:
        self.config = config
        self.count = count
        self.max_pairs = most_pairs(config.starts)
        self._check_memory(self.max_pairs)
        settings = np.zeros(1, episode.SETTINGS)
        for name, reward in config.rewards.items():
            settings[name] = reward
        settings["shuffles"] = config.shuffles
        settings["max_illegal"] = config.max_illegal
        settings["illegal_terminates"] = config.on_illegal == "terminate"
        settings["scramble_starts"] = config.deal is not None
        settings["deals_itself"] = self.deals_itself = config.deal in (None, "shuffled")
        episodes = np.zeros(count, episode.EPISODE)
        episodes["status"] = episode.UNDEALT
        self.games = Games(
            make_boards(count, config.shape, config.rules, self.max_pairs),
            episodes,
            settings,
            config.starts.reshape(len(config.starts), -1),
        )
        self.status = episodes["status"]
        self._seeded = np.zeros(count, bool)

    def _check_memory(self, max_pairs: int) -> None:
        """Refuses at once what could only end in swapping or a kill."""
        config, memory = self.config, _memory_bytes()
        rows, cols = config.shape
        state = self.count * (20 * rows * cols + 8 * (rows + cols) + 16 * max_pairs)
        # A caller still holds the last masks while the next are made.
        dense = 0 if config.masks == "compact" else 2 * self.count * config.action_count
        if state + dense > memory:
            advice = 'use fewer boards, or masks="compact"' if dense else "use fewer boards"
            raise ValueError(
                f"num_envs={self.count} needs {(state + dense) / 2**30:,.1f} GiB, of which dense "
                f"masks take {dense / 2**30:,.1f}, but there are {memory / 2**30:.1f} GiB; {advice}"
            )

    def board(self, index: int) -> Array:
        return self.games.boards.cells[index].reshape(self.config.shape).astype(np.int8)

    def legal_pairs(self, index: int) -> Array:
        """The packed pairs that may be played now."""
        boards = self.games.boards
        running = self.status[index] == episode.RUNNING
        return boards.legal[index, : boards.counts["legal"][index] if running else 0]

    def reset(
        self, indices: Sequence[int], seeds: Sequence[int | None], options: Mapping[str, Any] | None
    ) -> None:
        """Starts new episodes on some boards, with a seed, or None, for each. All or nothing."""
        positions = self._positions(options) if options else None
        with contextlib.nullcontext() if self.deals_itself else self.rolled_back_on_error():
            for index, seed in zip(indices, seeds, strict=True):
                if seed is not None or not self._seeded[index]:
                    self._seed(index, seed)
            if positions is None:
                self.deal(indices)
            else:
                self.place(indices, positions[indices], BEGIN)

    def _seed(self, index: int, seed: int | None) -> None:
        # Hashed, so that near seeds share no stretch of the generator's one cycle.
        source = os.urandom(16) if seed is None else hex(seed).encode()
        self.games.episodes["rng"][index] = int.from_bytes(hashlib.sha256(source).digest()[:8])
        self._seeded[index] = True

    def _positions(self, options: Mapping[str, Any]) -> Array | None:
        """The start that the options ask for on each board, if they ask for any."""
        config, board, index = self.config, options.get("board"), options.get("board_index")
        if board is not None and index is not None:
            raise ValueError("options may hold 'board' or 'board_index', not both")
        if board is not None:
            board = _checks.grids("board", board, (2, 3))
            shapes = (config.shape, (self.count, *config.shape))
            if board.shape not in shapes:
                allowed = shapes[0] if self.count == 1 else f"{shapes[0]} or {shapes[1]}"
                raise ValueError(f"board must have shape {allowed}, got {board.shape}")
            stack = playable("board", board, config.kinds, config.rules, config.shuffles)
        elif index is not None:
            if config.deal is not None:
                raise ValueError("board_index needs an environment that was made with boards=")
            picks = index if np.ndim(index) else [index]
            if np.ndim(index) and len(picks) != self.count:
                raise ValueError(f"board_index must be one index or {self.count}, got {len(picks)}")
            last = len(config.starts) - 1
            stack = config.starts[[_checks.integer("board_index", pick, 0, last) for pick in picks]]
        else:
            return None
        return np.broadcast_to(stack, (self.count, *config.shape))

    def place(self, indices: Sequence[int], positions: Array, order: int) -> None:
        """Puts checked positions on some boards, to BEGIN an episode or RESUME one."""
        if not len(indices):
            return
        if (needed := most_pairs(positions)) > self.max_pairs:
            self._check_memory(needed)
            boards, extra = self.games.boards, ((0, 0), (0, needed - self.max_pairs))
            wider = boards._replace(
                pairs=np.pad(boards.pairs, extra), legal=np.pad(boards.legal, extra)
            )
            self.games, self.max_pairs = self.games._replace(boards=wider), needed
        self.games.boards.cells[indices] = positions.reshape(len(positions), -1)
        self._seeded[indices] = True
        self.order(indices, order)

    def order(self, indices: Sequence[int], order: int) -> None:
        if len(indices) == 1:
            episode.prepare(self.games, int(indices[0]), np.array([order], np.int8))
        else:
            orders = np.full(self.count, SKIP, np.int8)
            orders[indices] = order
            episode.prepare(self.games, 0, orders)

    def deal(self, indices: Sequence[int]) -> None:
        if self.deals_itself:
            self.order(indices, DEAL)
            return
        deal_one = self._deal_solvable if self.config.deal == "solvable" else self._construct
        for index in indices:
            deal_one(int(index))

    def _construct(self, index: int) -> None:
        games, plans = self.games, np.empty(1, dealing.CONSTRUCTION)
        if not dealing.construct(games.boards, games.episodes, index, games.starts, plans):
            raise ValueError(
                f'deal="constructed" found no way to clear this layout under {self.config.rules}; '
                "it may allow no win, as when walls shut in an odd number of tiles"
            )
        self.order([index], BEGIN)

    def _deal_solvable(self, index: int) -> None:
        config, work = self.config, 0
        cost = node_cost(self.games.starts.shape[1], self.max_pairs, config.rules)
        for deals in range(1, _MOST_DEALS + 1):  # noqa: B007
            self.order([index], DEAL)
            limit = _WORK_FOR_ONE_DEAL // cost
            solution = solve(self.board(index), config.rules, None, node_limit=limit)
            if solution.status == "solved":
                return
            work += cost * solution.nodes
            if work > _WORK_IN_ALL:
                break
        raise ValueError(
            f'deal="solvable" gave up after {deals} deals without a win: winnable boards are too '
            'rare with this size and these rules. Use deal="constructed".'
        )

    @contextlib.contextmanager
    def rolled_back_on_error(self) -> Iterator[None]:
        """Guards a slow deal, which can give up or be interrupted half way."""
        cells, episodes = self.games.boards.cells.copy(), self.games.episodes.copy()
        seeded = self._seeded.copy()
        try:
            yield
        except BaseException:
            self.games.boards.cells[:], self.games.episodes[:] = cells, episodes
            self._seeded = seeded
            self.order(range(self.count), RESUME)
            raise


@functools.cache
def _memory_bytes() -> int:
    """The machine's memory, or the container's limit if that is lower."""
    limits = [psutil.virtual_memory().total]
    for path in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError), open(path) as file:
            limits.append(int(file.read()))
    return int(min(limits))
