"""The game as pure JAX functions, which work under `jit`, `vmap` and `scan`. Needs the `jax` extra.

```python
env = make("LianLianKan-v0", gravity="down")
state = env.reset(jax.random.key(0))
state = env.step(state, state.legal_actions.max())
```
"""

from typing import Any, NamedTuple

import numpy as np

from llk_env._core import checks, extras

extras.require("jax", "llk_env.jax")

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from llk_env._core.task import Task
from llk_env._core.types import DEFAULT_ID
from llk_env._engine.positions import most_pairs, playable
from llk_env._engine.settings import Settings
from llk_env._jax import rules as game
from llk_env._tasks.parsing import parse_arguments
from llk_env._tasks.registry import checked_id

__all__ = ["JaxEnv", "JaxState", "make"]


class JaxState(NamedTuple):
    """One game. Under `vmap`, each field gains a first axis."""

    observation: Array
    """The board: `int8`, shape (rows, cols)."""
    reward: Array
    """Of the last step, as are the next four."""
    terminated: Array
    truncated: Array
    is_success: Array
    illegal: Array
    legal_actions: Array
    """`int32`, shape (slots,), in any order, with -1 in each slot that is not legal."""
    pairs_left: Array
    shuffles_left: Array
    illegal_count: Array
    board_index: Array
    """Which of `boards` or `levels` is being played, or -1."""
    pairs: Array
    """Shape (2, slots): the cell numbers of each slot's two tiles, or -1."""
    key: Array


def make(env_id: str = DEFAULT_ID, **arguments: Any) -> "JaxEnv":
    """Takes the ids and arguments of `gym.make`. A ValueError says why some cannot be had."""
    settings, given = parse_arguments({"preset": checked_id("env_id", env_id), **arguments})
    turns, side = settings.task.rules.max_turns, max(settings.task.shape)
    if turns != 2:
        raise ValueError(f"max_turns is {turns}, but the JAX rules know only paths of two turns")
    if settings.deal not in (None, "shuffled"):
        raise ValueError(
            f"deal={settings.deal!r} needs the solver or a search, which JAX does not have; "
            "add levels=N, to deal that many boards ahead"
        )
    if side > game.LONGEST_SIDE:
        raise ValueError(
            f"a side of {side} is too long for JAX's 32-bit masks; the most is {game.LONGEST_SIDE}"
        )
    if "render_mode" in given:
        raise ValueError("render_mode cannot be set: the JAX environment draws nothing")
    return JaxEnv(settings)


class JaxEnv:
    """What `make` returns. Its methods are pure, and each is for one game."""

    task: Task
    slots: int
    """The width of `legal_actions`: the most pairs of tiles of one kind in a deal."""

    def __init__(self, settings: Settings) -> None:
        self.task, self._starts = settings.task, settings.starts
        self.slots = most_pairs(settings.starts, self.task.rules)
        self._deck_pairs = None
        if settings.deal:
            decks = [game.position_of(jnp.asarray(deck), self.slots) for deck in settings.starts]
            self._deck_pairs = np.stack([deck.pairs for deck in decks])

    def reset(self, key: Array) -> JaxState:
        """A deal with at least one legal pair, or one of the `boards` or `levels`."""
        key, pick, mix = jax.random.split(key, 3)
        index = jax.random.randint(pick, (), 0, len(self._starts), jnp.int32)
        board = jnp.asarray(self._starts)[index]
        if self._deck_pairs is None:
            return self._begin(board, key)._replace(board_index=index)
        deck = game.Position(board, jnp.asarray(self._deck_pairs)[index])
        none = jnp.full(self.slots, -1, jnp.int32)
        return self._fresh(*game.scrambled(deck, none, mix, self.task.rules, jnp.bool(True)), key)

    def start(self, board: ArrayLike, key: Array) -> JaxState:
        """A game from a given position, with at most `slots` pairs of tiles of one kind.

        That, and the rest, is checked unless the board is being traced.
        """
        if not isinstance(board, jax.core.Tracer):
            board = checks.grids("board", board)
        if np.shape(board) != self.task.shape:
            raise ValueError(f"board must have shape {self.task.shape}, got {np.shape(board)}")
        if isinstance(board, np.ndarray):
            pairs = most_pairs(playable("board", board, self.task), self.task.rules)
            if pairs > self.slots:
                raise ValueError(
                    f"board has {pairs} pairs of tiles of one kind, but a deal has {self.slots}; "
                    "make the environment with boards=[board]"
                )
        return self._begin(jnp.asarray(board, jnp.int8), key)

    def _begin(self, board: Array, key: Array) -> JaxState:
        position = game.position_of(board, self.slots)
        state = self._fresh(position, game.legal_actions(position, self.task.rules), key)
        state = self._past_dead_end(state, jnp.bool(True))
        return state._replace(terminated=(state.legal_actions < 0).all())

    def _fresh(self, position: game.Position, legal: Array, key: Array) -> JaxState:
        no = jnp.bool(False)
        return JaxState(
            position.board,
            jnp.float32(0),
            *(no, no, no, no),
            legal_actions=legal,
            pairs_left=(position.board > 0).sum(dtype=jnp.int32) // 2,
            shuffles_left=jnp.int32(self.task.shuffles),
            illegal_count=jnp.int32(0),
            board_index=jnp.int32(-1),
            pairs=position.pairs,
            key=key,
        )

    def _past_dead_end(self, state: JaxState, is_new: Array) -> JaxState:
        """Spends a shuffle on a new position that needs one, if it is allowed and can help."""
        if not self.task.shuffles:
            return state
        rules, (key, mix) = self.task.rules, jax.random.split(state.key)
        stuck = is_new & (state.legal_actions < 0).all() & (state.shuffles_left > 0)
        spends = game.shuffle_can_help(state.observation, rules, stuck)
        position = game.Position(state.observation, state.pairs)
        (board, pairs), legal = game.scrambled(position, state.legal_actions, mix, rules, spends)
        left = state.shuffles_left - spends
        return state._replace(
            observation=board, pairs=pairs, legal_actions=legal, shuffles_left=left, key=key
        )

    def step(self, state: JaxState, action: ArrayLike) -> JaxState:
        """An action out of range is an illegal move. After the end, a step changes nothing."""
        task, rewards = self.task, self.task.rewards
        chosen = (state.legal_actions == self._as_action(action)) & (state.legal_actions >= 0)
        running, moves = (state.legal_actions >= 0).any(), chosen.any()
        before = game.Position(state.observation, state.pairs)
        position = _where(moves, game.take(before, chosen.argmax(), task.rules), before)
        after = state._replace(
            observation=position.board,
            pairs=position.pairs,
            legal_actions=game.legal_actions(position, task.rules),
            pairs_left=state.pairs_left - moves,
            illegal=running & ~moves,
            illegal_count=state.illegal_count + (running & ~moves),
        )
        after = self._past_dead_end(after, moves)
        won, stuck = after.pairs_left == 0, (after.legal_actions < 0).all()
        ending = jnp.where(won, rewards.clear_bonus, jnp.where(stuck, rewards.stuck_reward, 0))
        reward = jnp.where(
            moves, rewards.pair_reward + ending, after.illegal * rewards.illegal_reward
        )
        is_strict = task.on_illegal == "terminate"
        terminated = jnp.where(running, stuck | (after.illegal & is_strict), state.terminated)
        truncated = (after.illegal_count >= task.max_illegal) & (not is_strict)
        return after._replace(
            reward=reward.astype(jnp.float32),
            terminated=terminated,
            truncated=truncated,
            is_success=won,
            legal_actions=jnp.where(terminated | truncated, -1, after.legal_actions),
        )

    def _as_action(self, action: ArrayLike) -> Array:
        if not jnp.issubdtype(jnp.result_type(action), jnp.integer) or np.ndim(action):
            raise TypeError("action must be one integer; for a batch, use jax.vmap(env.step)")
        if not isinstance(action, Array):  # JAX would cut a 64-bit number down to 32 bits
            action = min(max(int(action), -1), self.task.action_count)  # type: ignore[arg-type]
        return jnp.asarray(action)

    def action_mask(self, state: JaxState) -> Array:
        """One `bool` for each action: whether it is legal."""
        mask = jnp.zeros(self.task.action_count + 1, bool).at[state.legal_actions].set(True)
        return mask[:-1]

    def deal_pool(self, key: Array, size: int) -> JaxState:
        """New games for `autoreset`. Deal a fresh pool now and then, such as for each rollout."""
        size = checks.integer("size", size, 1)
        pool: JaxState = jax.vmap(self.reset)(jax.random.split(key, size))
        return pool

    def autoreset(self, state: JaxState, pool: JaxState) -> JaxState:
        """If the game has ended, puts a random one of the pool in its place. It deals nothing.

        `reward`, `terminated`, `truncated`, `is_success` and `illegal` still tell of the last step.
        """
        key, pick = jax.random.split(state.key)
        index = jax.random.randint(pick, (), 0, len(pool.reward))
        over = (state.legal_actions < 0).all()
        game_fields = {
            name: jnp.where(over, getattr(pool, name)[index], getattr(state, name))
            for name in JaxState._fields
            if name not in ("reward", "terminated", "truncated", "is_success", "illegal", "key")
        }
        return state._replace(key=key, **game_fields)


def _where(condition: Array, one: Any, other: Any) -> Any:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), one, other)
