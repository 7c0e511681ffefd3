"""The environment around the JAX rules: states, deals, rewards and resets."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import PartitionSpec, auto_axes, use_abstract_mesh
from jax.typing import ArrayLike

from llk_env.core import checks
from llk_env.core.types import DEFAULT_ID, EMPTY, WALL
from llk_env.engine.positions import most_pairs, playable
from llk_env.envs.setup import Setup
from llk_env.jax import rules as game
from llk_env.tasks.task import Task

_LARGEST_POOL = 2**22
Method = TypeVar("Method", bound=Callable[..., Any])


class JaxState(NamedTuple):
    """One game. Under `vmap`, each field gains a first axis."""

    observation: Array
    """The board: `int8`, shape (rows, cols). With hidden tiles, what is seen of it."""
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
    board: Array | None = None
    """The whole board, if tiles are hidden. An agent must not read this field or `pairs`."""
    hidden_counts: Array | None = None
    """Only with hidden tiles: at index k, how many tiles of kind k lie face down."""


def make(env_id: str = DEFAULT_ID, **arguments: Any) -> "JaxEnv":
    """Makes the JAX game for an id and the arguments of `gym.make`.

    A ValueError explains any that it does not support.
    """
    setup = Setup(env_id, **arguments)
    turns, side, (_, deal) = setup.task.rules.max_turns, max(setup.task.shape), setup.source
    if turns != 2:
        raise ValueError(f"max_turns is {turns}, but the JAX rules know only paths of two turns")
    if deal not in (None, "shuffled"):
        raise ValueError(
            f"deal={deal!r} needs the solver or a search, which JAX does not have; "
            "add levels=N, to deal that many boards ahead"
        )
    if side > game.LONGEST_SIDE:
        raise ValueError(
            f"a side of {side} is too long for JAX's 32-bit masks; the most is {game.LONGEST_SIDE}"
        )
    if "max_episode_steps" in setup.arguments:
        raise ValueError("max_episode_steps cannot be set: the JAX game has no time limit")
    if "render_mode" in setup.arguments:
        raise ValueError("render_mode cannot be set: draw a state with llk_env.draw_board")
    return JaxEnv(setup)


def _shardable(method: Method) -> Method:
    """Wraps a function so that the compiler places its lookups, if a batch is split over a mesh."""

    @functools.wraps(method)
    def placed(self: "JaxEnv", *values: Any, **named: Any) -> Any:
        leaves = jax.tree.leaves((values, named))
        traced = (each for each in leaves if isinstance(each, jax.core.Tracer))
        for mesh in (jax.typeof(each).sharding.mesh for each in traced):
            if mesh.explicit_axes:
                with use_abstract_mesh(mesh):
                    call = auto_axes(
                        lambda given: method(self, *given[0], **given[1]),
                        out_sharding=PartitionSpec(),
                    )
                    return call((values, named))
        return method(self, *values, **named)

    return cast(Method, placed)


class JaxEnv:
    """The game as pure functions, each for one game. `make` returns one."""

    task: Task
    slots: int
    """The width of `legal_actions`: the most pairs of tiles of one kind in a deal."""

    def __init__(self, setup: Setup) -> None:
        self.task, (self._starts, deal) = setup.task, setup.source
        self.slots = most_pairs(self._starts, self.task.rules)
        self._deck_pairs = None
        if deal:
            decks = [game.position_of(jnp.asarray(deck), self.slots) for deck in self._starts]
            self._deck_pairs = np.stack([deck.pairs for deck, _ in decks])

    @_shardable
    def reset(self, key: Array) -> JaxState:
        """Starts a game from a deal with a legal pair, or from one of the `boards` or `levels`."""
        key, pick, mix = jax.random.split(_one_key(key), 3)
        index = jax.random.randint(pick, (), 0, len(self._starts), jnp.int32)
        board = jnp.asarray(self._starts)[index]
        if self._deck_pairs is None:
            return self._shown(self._begin(board, key)._replace(board_index=index))
        deck, wanted = game.Position(board, jnp.asarray(self._deck_pairs)[index]), index >= 0
        none = game.tied_to(wanted, jnp.full(self.slots, -1, jnp.int32))
        position, legal = game.scrambled(deck, none, mix, self.task.rules, wanted)
        return self._shown(self._fresh(position, legal, key))

    @_shardable
    def start(self, board: ArrayLike, key: Array) -> JaxState:
        """Starts a game from your own position, which may have at most `slots` pairs of tiles of
        one kind.

        The board is checked, unless it is being traced. Under tracing, a board that is unfit gives
        a state that is `truncated` and `illegal`, with no legal action.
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
        cells = jnp.asarray(board).ravel()
        is_sound = ((cells >= WALL) & (cells <= self.task.kinds)).all() & (cells > EMPTY).any()
        is_sound &= (((cells[None] == cells[:, None]).sum(1) % 2 == 0) | (cells <= EMPTY)).all()
        return self._shown(self._begin(jnp.asarray(board, jnp.int8), _one_key(key), is_sound))

    def _begin(self, board: Array, key: Array, is_sound: Array | bool = True) -> JaxState:
        position, fits = game.position_of(board, self.slots)
        state = self._fresh(position, game.legal_actions(position, self.task.rules), key)
        state = self._past_dead_end(state, fits := fits & is_sound)
        return state._replace(
            terminated=fits & (state.legal_actions < 0).all(),
            truncated=~fits,
            illegal=~fits,
            legal_actions=jnp.where(fits, state.legal_actions, -1),
        )

    def _fresh(self, position: game.Position, legal: Array, key: Array) -> JaxState:
        no = legal[0] < -1
        reward, shuffles_left, illegal_count, board_index = game.tied_to(
            no, (jnp.float32(0), *map(jnp.int32, (self.task.shuffles, 0, -1)))
        )
        pairs_left = (position.board > 0).sum(dtype=jnp.int32) // 2
        counts = pairs_left, shuffles_left, illegal_count, board_index
        return JaxState(position.board, reward, no, no, no, no, legal, *counts, position.pairs, key)

    def _shown(self, state: JaxState) -> JaxState:
        """Hides tiles, if the task does. The order of the slots would tell of them, so it goes."""
        if not self.task.hidden:
            return state
        seen, counts = game.hidden_view(state.observation, self.task.kinds, self.task.rules)
        legal = -jnp.sort(-state.legal_actions)
        return state._replace(
            observation=seen, board=state.observation, hidden_counts=counts, legal_actions=legal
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
        left = state.shuffles_left - spends.astype(jnp.int32)
        return state._replace(
            observation=board, pairs=pairs, legal_actions=legal, shuffles_left=left, key=key
        )

    @_shardable
    def step(self, state: JaxState, action: ArrayLike) -> JaxState:
        """Plays an action.

        One that is out of range is an illegal move. After the end, a step changes nothing.
        """
        task, rewards, action = self.task, self.task.rewards, self._as_action(action)
        offered = _one_game(state).legal_actions >= 0
        running, moves = offered.any(), (offered & (state.legal_actions == action)).any()
        whole = state.observation if state.board is None else state.board
        before = game.Position(whole, state.pairs)
        chosen = (game.actions_of(before) == action) & (before.pairs[0] != game.NO_CELL)
        position = _where(moves, game.take(before, chosen, task.rules), before)
        illegal = running & ~moves
        after = state._replace(
            observation=position.board,
            pairs=position.pairs,
            legal_actions=game.legal_actions(position, task.rules),
            pairs_left=state.pairs_left - moves.astype(jnp.int32),
            illegal=illegal,
            illegal_count=state.illegal_count + illegal.astype(jnp.int32),
        )
        after = self._past_dead_end(after, moves)
        won, stuck = after.pairs_left == 0, (after.legal_actions < 0).all()
        pair, bonus, loss, fine = map(jnp.float32, rewards)
        reward = jnp.where(moves, pair + jnp.where(won, bonus, jnp.where(stuck, loss, 0)), 0)
        is_strict = task.on_illegal == "terminate"
        terminated = jnp.where(running, stuck | (illegal & is_strict), state.terminated)
        is_spent = (after.illegal_count >= task.max_illegal) & (not is_strict)
        truncated = jnp.where(running, is_spent, state.truncated)
        after = after._replace(
            reward=jnp.where(illegal, fine, reward),
            terminated=terminated,
            truncated=truncated,
            is_success=jnp.where(running, won, state.is_success),
            legal_actions=jnp.where(terminated | truncated, -1, after.legal_actions),
        )
        return self._shown(after)

    def _as_action(self, action: ArrayLike) -> Array:
        if not jnp.issubdtype(jnp.result_type(action), jnp.integer) or np.ndim(action):
            raise TypeError("action must be one integer; for a batch, use jax.vmap(env.step)")
        if not isinstance(action, Array):  # JAX would cut a 64-bit number down to 32 bits
            action = min(max(int(action), -1), self.task.action_count)  # type: ignore[arg-type]
        number = jnp.asarray(action)
        narrow = number.astype(jnp.int32)
        return jnp.where(narrow.astype(number.dtype) == number, narrow, -1)

    @_shardable
    def action_mask(self, state: JaxState) -> Array:
        """One `bool` for each action: whether it is legal."""
        legal = _one_game(state).legal_actions
        return jnp.zeros(self.task.action_count + 1, bool).at[legal].set(True)[:-1]

    def deal_pool(self, key: Array, size: int) -> JaxState:
        """Deals new games for `autoreset`. Deal a fresh pool now and then, such as each rollout."""
        size = checks.integer("size", size, 1, _LARGEST_POOL)
        pool: JaxState = jax.vmap(self.reset)(jax.random.split(_one_key(key), size))
        return pool

    @_shardable
    def autoreset(self, state: JaxState, pool: JaxState) -> JaxState:
        """If the game has ended, puts a random one of the pool in its place. It deals nothing.

        `reward`, `terminated`, `truncated`, `is_success` and `illegal` still tell of the last step.
        """
        if np.ndim(pool.reward) != 1:
            raise TypeError("pool must be a batch of games, from deal_pool")
        key, pick = jax.random.split(_one_game(state).key)
        index = jax.random.randint(pick, (), 0, len(pool.reward))
        over = (state.legal_actions < 0).all()
        game_fields = {
            name: jnp.where(over, getattr(pool, name)[index], getattr(state, name))
            for name in JaxState._fields
            if name not in ("reward", "terminated", "truncated", "is_success", "illegal", "key")
            and getattr(state, name) is not None
        }
        return state._replace(key=key, **game_fields)


def _one_game(state: JaxState) -> JaxState:
    if np.ndim(state.reward):
        raise TypeError("state must be one game; for a batch, call this method through jax.vmap")
    return state


def _one_key(key: Array) -> Array:
    is_typed = jnp.issubdtype(key.dtype, jax.dtypes.prng_key)
    if key.ndim != (0 if is_typed else 1):
        raise TypeError("key must be one key; for a batch, call this method through jax.vmap")
    return key


def _where(condition: Array, one: Any, other: Any) -> Any:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), one, other)
