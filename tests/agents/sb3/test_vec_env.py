"""`LianLianKanVecEnv` answers as `DummyVecEnv` does, or refuses."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.wrappers import OrderEnforcing, TimeLimit, vector
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor

from llk_agents.sb3 import LianLianKanVecEnv
from llk_env import ENV_IDS, LianLianKanEnv, Setup
from llk_env.tasks.arguments import OPTIONS
from llk_env.wrappers import DictObservation, Pixels, Planes, TwoClick
from llk_env.wrappers.base import wrapped
from support import assert_same, mostly_legal

SMALL, COUNT = "LianLianKan-Gravity-4x4-v0", 3
BOARDS = Setup(SMALL, rows=2, kinds=2).deal(range(4))
# Whatever either might be asked for, so that a name that we add is tried too.
NAMES = sorted(
    {*dir(LianLianKanEnv), *dir(Monitor), *OPTIONS, "note", "env", "rewards", "observation_space"}
    - set(dir(object))
)
index = st.integers(-COUNT - 1, COUNT)
indices = st.none() | index | st.lists(index, max_size=COUNT)
options = st.sampled_from([{}, {}, {"board_index": 1}, {"board": np.tile([1, 1, 2, 2], (4, 1))}])
calls = st.one_of(
    st.tuples(st.sampled_from(NAMES), st.just(()), st.just({})),
    st.tuples(
        st.just("reset"),
        st.just(()),
        st.fixed_dictionaries({}, optional={"seed": st.integers(0, 9), "options": options}),
    ),
    st.sampled_from(
        [
            *((name, (), {}) for name in ("get_state", "hint", "legal_actions", "render")),
            ("step", (0,), {}),
            ("decode", (5,), {}),
            ("set_wrapper_attr", ("note", 1), {}),
            ("set_boards", (BOARDS,), {}),
            ("set_boards", (None,), {}),
            ("set_board_weights", ([0, 1, 5, 0],), {}),
        ]
    ),
)
REFUSALS = (
    "a native batch has no|belongs to the wrapper|is fixed|share|an index|board_index|weights"
)


def comparable(value):
    """Leaves out the clock, and what is equal only to itself."""
    if isinstance(value, dict):
        return {key: comparable(each) for key, each in value.items() if key != "t"}
    if isinstance(value, list | tuple):
        return [comparable(each) for each in value]
    if isinstance(value, Setup):
        return value.task
    return value.as_json() if hasattr(value, "as_json") else callable(value) or value


class BothVecEnvs(RuleBasedStateMachine):
    @initialize(
        wrappers=st.sampled_from([[], [], [TwoClick], [TwoClick, Planes, DictObservation]]),
        arguments=st.fixed_dictionaries(
            {"max_illegal": st.just(3), "render_mode": st.just("ansi")},
            optional={
                "max_episode_steps": st.just(4),
                "levels": st.just(4),
                "hidden": st.just(True),
                "shuffles": st.just(1),
            },
        ),
    )
    def make(self, wrappers, arguments):
        self.ours = LianLianKanVecEnv(SMALL, COUNT, wrappers=wrappers, **arguments)
        self.theirs = make_vec_env(lambda: wrapped(gym.make(SMALL, **arguments), wrappers), COUNT)
        self.generator = np.random.default_rng(0)
        self.both(lambda envs: (envs.seed(0), envs.reset()))

    def both(self, ask):
        """If ours refuses, it has changed nothing, which the invariant then shows."""
        try:
            answer = ask(self.ours)
        except (AttributeError, ValueError) as error:
            with pytest.raises(type(error), match=REFUSALS):
                raise
        else:
            assert_same(comparable(answer), comparable(ask(self.theirs)))

    @rule(steps=st.integers(1, 6))
    def step(self, steps):
        for _ in range(steps):
            actions = mostly_legal(get_action_masks(self.ours), self.generator)
            self.both(lambda envs, actions=actions: (envs.step(actions), envs.reset_infos))

    @rule(seed=st.none() | st.integers(0, 9), each=st.lists(options, min_size=3, max_size=3))
    def reset(self, seed, each):
        if not self.ours.batch.board_count:
            each = [{} if "board_index" in one else one for one in each]
        if seed is not None:
            self.both(lambda envs: envs.seed(seed))
        self.both(lambda envs: (envs.set_options(each), envs.reset(), envs.reset_infos))

    @rule(call=calls, indices=indices)
    def env_method(self, call, indices):
        name, args, kwargs = call
        try:
            self.both(lambda envs: envs.env_method(name, *args, indices=indices, **kwargs))
        except TypeError:  # it is no method, or needs arguments
            with pytest.raises(TypeError):
                self.theirs.env_method(name, *args, indices=indices, **kwargs)

    @rule(name=st.sampled_from(["note", *NAMES]), indices=indices)
    def get_attr(self, name, indices):
        self.both(lambda envs: envs.get_attr(name, indices))

    @rule(name=st.just("note") | st.sampled_from(NAMES), value=st.integers(0, 9), indices=indices)
    def set_attr(self, name, value, indices):
        self.both(lambda envs: envs.set_attr(name, value, indices))
        self.both(lambda envs: envs.get_attr(name, indices))

    @rule(kind=st.sampled_from([Monitor, TimeLimit, OrderEnforcing, Planes, Pixels, gym.Wrapper]))
    def env_is_wrapped(self, kind):
        self.both(lambda envs: envs.env_is_wrapped(kind, -1))

    @invariant()
    def the_games_are_the_same(self):
        for name in ("get_state", "action_masks", "render"):
            assert_same(self.ours.env_method(name), self.theirs.env_method(name))


TestRandomCalls = BothVecEnvs.TestCase
TestRandomCalls.settings = settings(max_examples=40, stateful_step_count=25)


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_every_id_equals_dummy_vec_env(env_id):
    arguments = {"max_illegal": 12, "boards": "valid"}
    ours = LianLianKanVecEnv(env_id, 4, threads=2, **arguments)
    pair = ours, make_vec_env(env_id, 4, env_kwargs=arguments)
    for envs in pair:
        envs.seed(5)
        envs.set_options([{}, {"board_index": 3}, {}, {}])
    generator, results = np.random.default_rng(0), [[envs.reset() for envs in pair]]
    for _ in range(120):
        assert_same(*(get_action_masks(envs) for envs in pair))
        actions = mostly_legal(get_action_masks(ours), generator)
        results.append([envs.step(actions) for envs in pair])
        assert_same(*(envs.reset_infos for envs in pair))
    for answers in results:  # compared last, so that no later step can have changed an array
        assert_same(*map(comparable, answers))
    assert any(answers[0][2].any() for answers in results[1:])


def test_what_it_must_answer():
    envs = LianLianKanVecEnv(SMALL, 2, max_episode_steps=3, render_mode="rgb_array")
    with pytest.raises(ResetNeeded):
        envs.env_method("hint")
    envs.reset(), envs.step(np.array([-2, -2])), envs.step(np.array([-2, -2]))
    ((board, _),) = envs.env_method("reset", seed=4, indices=-1)
    assert np.array_equal(board, Setup(SMALL).deal([4])[0])
    assert envs.step(np.array([-2, -2]))[2].tolist() == [True, False]
    envs.set_attr("note", [7], indices=1)
    assert (envs.get_attr("pair_reward"), envs.get_attr("note", 1)) == ([1, 1], [[7]])
    assert np.array_equal(envs.get_images(), envs.batch.render())
    with pytest.raises(AttributeError, match="has no 'unwrapped' for one board"):
        envs.get_attr("unwrapped")


@pytest.mark.parametrize("wrapper", [vector.FlattenObservation, vector.NormalizeObservation])
def test_a_wrapper_of_observations_is_told_what_works(wrapper):
    with pytest.raises(ValueError, match=r"Planes.*VecNormalize"):
        LianLianKanVecEnv(SMALL, 2, wrappers=[wrapper])


def test_a_wrapper_of_rewards_takes_effect():
    envs = LianLianKanVecEnv(SMALL, 2, wrappers=[lambda each: vector.ClipReward(each, 0, 0.5)])
    envs.reset()
    assert envs.step(envs.action_masks().argmax(axis=1))[1].tolist() == [0.5, 0.5]
