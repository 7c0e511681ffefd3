"""What is done with each stored file: by the release that wrote it, and by the tests since."""

import gzip
import hashlib
import pickle

import gymnasium as gym
import numpy as np

SMALL = "LianLianKan-Gravity-6x6-v0"
INFO_KEYS = ("pairs_left", "shuffles_left", "illegal", "is_success")


def unpickled(path):
    return pickle.loads(gzip.decompress(path.read_bytes()))


def digest(value):
    if isinstance(value, dict):
        return {key: digest(value[key]) for key in sorted(value)}
    return hashlib.sha256(np.ascontiguousarray(value).tobytes()).hexdigest()[:8]


def play_on(env, steps=45):
    """Plays the last legal action, and now and then action 0. Returns a line for each step."""
    batched, lines = isinstance(env, gym.vector.VectorEnv), []
    for step in range(steps):
        masks = env.action_masks() if batched else env.get_wrapper_attr("action_masks")()
        actions = (masks.shape[-1] - 1 - masks[..., ::-1].argmax(axis=-1)) * (step % 7 != 6)
        observation, *outcome, info = env.step(actions)
        lines.append(
            f"{digest(observation)} {digest(np.array([*outcome, *map(info.get, INFO_KEYS)]))}"
        )
        if not batched and (outcome[1] or outcome[2]):
            env.reset()
    return digest(np.array(lines))


def talk_on(env, steps=30):
    """As `play_on`, for `Text`. Every fifth reply cannot be read, and others name a wrong pair."""
    batched, lines = isinstance(env, gym.vector.VectorEnv), [env.instructions]
    for step in range(steps):
        actions = np.atleast_2d(env.action_masks()).argmax(axis=1) * (step % 7 != 6)
        replies = [str(env.unwrapped.decode(each)) * (step % 5 != 4) for each in actions]
        seen, *outcome, info = env.step(replies if batched else replies[0])
        if isinstance(seen, dict):
            seen = seen["text"], digest(seen["image"])
        lines.append(f"{seen} {digest(np.array(outcome))} {info['reason']}")
        if not batched and (outcome[1] or outcome[2]):
            env.reset()
    return digest(np.array(lines))


def midgame(env_id):
    """Four boards of an id after ten steps, their legal actions, and the rules."""
    envs = gym.make_vec(env_id, 4, masks="compact")
    envs.reset(seed=0)
    play_on(envs, 10)
    boards, info = envs.set_state([None] * 4)
    return boards, info["legal_actions"], envs.rules


def digests_of(inputs):
    parts = [part for each in inputs for part in (each if isinstance(each, tuple) else [each])]
    return [digest(part.numpy().astype(np.int64)) for part in parts if part is not None]


def actions_of(policy, env_id=SMALL, seeds=(1, 2, 3), **arguments):
    env, actions = gym.make(env_id, **arguments), []
    for seed in seeds:
        (observation, info), over = env.reset(seed=seed), False
        while not over:
            actions.append(int(policy(observation, info)))
            observation, _, over, _, info = env.step(actions[-1])
    return " ".join(map(str, actions))


def predictor(model):
    return lambda observation, info: model.predict(
        observation, action_masks=info["action_mask"], deterministic=True
    )[0]
