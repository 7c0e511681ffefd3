"""PPO in JAX alone, with each whole update compiled: python ppo_jax.py [UPDATES]."""

import sys
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from llk_env.jax import JaxState, make

BOARDS, STEPS, BATCHES, WIDTH = 256, 18, 9, 16
RATE, LAMBDA, CLIP, ENTROPY = 5e-3, 0.8, 0.2, 0.003
env = make("LianLianKan-Gravity-6x6-v0", pair_reward=0.02, clear_bonus=2)
Weights = dict[str, Array]


def initial_weights(key: Array) -> Weights:
    shapes = {"pairs": (2, 36, 36, WIDTH), "board": (WIDTH, WIDTH), "score": (WIDTH,)}
    shapes |= {"slot": (WIDTH, WIDTH), "value": (WIDTH,)}
    keys = dict(zip(shapes, jax.random.split(key, len(shapes)), strict=True))
    return {name: 0.1 * jax.random.normal(keys[name], shapes[name]) for name in shapes}


def network(weights: Weights, state: JaxState) -> tuple[Array, Array]:
    """The log-probability of each slot of `legal_actions`, and the value, for one game."""
    a, b = jnp.sort(state.pairs, axis=0)
    cells = state.observation.ravel()
    is_last = (cells[a][:, None] == cells).sum(1) == 2
    slots = weights["pairs"][is_last.astype(int), a, b] * (a >= 0)[:, None]
    board = jax.nn.relu(slots.sum(0) / 4 @ weights["board"] + 0.1)
    logits = jax.nn.relu(slots @ weights["slot"] + board) @ weights["score"] * 8
    logits = jnp.where(state.legal_actions >= 0, logits, -1e9)
    return jax.nn.log_softmax(logits), board @ weights["value"] + state.pairs_left / 18


def loss(weights: Weights, batch: Any) -> Array:
    states, slots, old_log_probs, old_values, gains = batch
    log_probs, values = jax.vmap(network, (None, 0))(weights, states)
    ratio = jnp.exp(log_probs[jnp.arange(len(slots)), slots] - old_log_probs)
    scaled = (gains - gains.mean()) / (gains.std() + 1e-8)
    policy_loss = -jnp.minimum(ratio * scaled, ratio.clip(1 - CLIP, 1 + CLIP) * scaled)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(1)
    return (policy_loss + (values - old_values - gains) ** 2 - ENTROPY * entropy).mean()


@jax.jit
def update(learner: Any, states: JaxState, key: Array, rate: float) -> tuple[Any, JaxState]:
    weights, (deal_key, play_key, order_key) = learner[0], jax.random.split(key, 3)
    pool = env.deal_pool(deal_key, 2 * BOARDS)

    def play(state: JaxState, key: Array) -> tuple[JaxState, Any]:
        log_probs, value = network(weights, state)
        slot = jax.random.categorical(key, log_probs)
        after = env.autoreset(env.step(state, state.legal_actions[slot]), pool)
        return after, ((state, slot, log_probs[slot], value), after.reward, ~after.terminated)

    def look_back(later: Any, step: Any) -> tuple[Any, Array]:
        (later_value, later_gain), (value, reward, goes_on) = later, step
        gain = reward + goes_on * (later_value + LAMBDA * later_gain) - value
        return (value, gain), gain

    def descend(learner: Any, rows: Array) -> tuple[Any, None]:  # by RMSProp
        weights, squares = learner
        slopes = jax.grad(loss)(weights, jax.tree.map(lambda each: each[rows], samples))
        squares = jax.tree.map(lambda old, new: 0.99 * old + 0.01 * new**2, squares, slopes)
        moves = jax.tree.map(lambda new, old: rate * new / (old**0.5 + 1e-5), slopes, squares)
        return (jax.tree.map(jnp.subtract, weights, moves), squares), None

    keys = jax.random.split(play_key, (STEPS, BOARDS))
    states, (steps, rewards, goes_on) = jax.lax.scan(jax.vmap(play), states, keys)
    last = jax.vmap(network, (None, 0))(weights, states)[1], jnp.zeros(BOARDS)
    _, gains = jax.lax.scan(look_back, last, (steps[3], rewards, goes_on), reverse=True)
    samples = jax.tree.map(lambda each: each.reshape(-1, *each.shape[2:]), (*steps, gains))
    order = jax.random.permutation(order_key, STEPS * BOARDS).reshape(BATCHES, -1)
    return jax.lax.scan(descend, learner, order)[0], states


@jax.jit
def clear_rate(weights: Weights | None) -> Array:
    """Plays 2,000 new deals, and returns the share cleared. With no weights, it plays at random."""

    def play(state: JaxState, key: Array) -> tuple[JaxState, None]:
        luck = jax.random.uniform(key, state.legal_actions.shape) * (state.legal_actions >= 0)
        scores = luck if weights is None else network(weights, state)[0]
        return env.step(state, state.legal_actions[scores.argmax()]), None

    keys = jax.random.split(jax.random.key(1), (18, 2000))
    states, _ = jax.lax.scan(jax.vmap(play), env.deal_pool(jax.random.key(2), 2000), keys)
    return states.is_success.mean()


if __name__ == "__main__":
    updates = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    first, second, *keys = jax.random.split(jax.random.key(0), 2 + updates)
    weights, states = (
        initial_weights(first),
        jax.jit(env.deal_pool, static_argnums=1)(second, BOARDS),
    )
    learner = weights, jax.tree.map(jnp.zeros_like, weights)
    for number, key in enumerate(keys):
        learner, states = update(learner, states, key, RATE * (1 - number / updates))
    print(f"random: {clear_rate(None):.3f}")
    print(f"mine: {clear_rate(learner[0]):.3f}")
