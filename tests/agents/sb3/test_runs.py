"""A `ValidCallback`'s folder is a run, with the rules of any run, and steps are never guessed."""

import csv
import importlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

import gymnasium as gym
import pytest
import torch
from cell_extractor import Cells
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common import callbacks
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecEnvWrapper, VecNormalize

import llk_env
from llk_agents import evaluate, load_results
from llk_agents.policies.sb3_training import counted_steps
from llk_agents.reports.curves import read_curves
from llk_agents.runs.record import read_run
from llk_agents.sb3 import LianLianKanVecEnv, PairDQN, PairPolicy, ValidCallback
from llk_agents.zip_files import members_of, zipped
from llk_env import Setup, load_boards
from llk_env.wrappers import Planes
from support import contents_of, games_of

SMALL, G6, G8 = (f"LianLianKan-Gravity-{size}x{size}-v0" for size in (4, 6, 8))
MINE = {"features_extractor_class": Cells}


@pytest.fixture(autouse=True)
def _forget():
    yield
    gym.registry.pop("Twin-v0", None)


def small_model(algorithm=PPO, envs=None, seed=0, policy=PairPolicy, options=(), **keywords):
    usual = {"learning_starts": 16, "train_freq": 4, "batch_size": 8, "buffer_size": 64}
    usual = usual if algorithm is PairDQN else {"n_steps": 8, "batch_size": 32, "n_epochs": 1}
    envs = envs or LianLianKanVecEnv(SMALL, 4)
    return algorithm(policy, envs, seed=seed, policy_kwargs=keywords, **usual | dict(options))


def valid(folder, env_id=SMALL, **options):
    return ValidCallback(folder, env_id, **{"every": 32, "episodes": 2} | options)


def interrupt_at(steps):
    def callback(seen, _):
        if seen["self"].num_timesteps >= steps:
            raise KeyboardInterrupt
        return True

    return callbacks.ConvertCallback(callback)


class Counted(VecEnvWrapper):
    """Counts the steps that were really taken."""

    steps = 0

    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        self.steps += self.num_envs
        return self.venv.step_wait()


class Lifetime(RuleBasedStateMachine):
    @initialize(
        kind=st.sampled_from(
            [
                (PPO, PairPolicy, MINE),
                (PPO, PairPolicy, MINE | {"optimizer_class": torch.optim.SGD}),
                (PairDQN, PairPolicy, MINE),
                (MaskablePPO, "MlpPolicy", {"net_arch": [2]}),
            ]
        )
    )
    def make(self, kind):
        self.algorithm, self.policy, self.keywords = kind
        self.folder, self.saved = Path(tempfile.mkdtemp()), []
        self.model, self.truth = self.new_model(), 0
        self.is_counted = True  # for SB3's own policy: whether the callback has seen every step

    def new_model(self):
        self.envs = Counted(LianLianKanVecEnv(SMALL, 4))
        return small_model(self.algorithm, self.envs, policy=self.policy, **self.keywords)

    def teardown(self):
        if hasattr(self, "folder"):
            shutil.rmtree(self.folder)

    @rule(
        steps=st.sampled_from([1, 64]),
        watched=st.booleans(),
        reset=st.booleans(),
        interrupt=st.none() | st.sampled_from([4, 40]),
    )
    def learn(self, steps, watched, reset, interrupt):
        folder, before = self.folder / f"run-{len(list(self.folder.iterdir()))}", self.envs.steps
        chosen = [valid(folder, episodes=1)] * watched + [interrupt_at(interrupt)] * bool(interrupt)
        try:
            self.model.learn(steps, chosen, reset_num_timesteps=reset)
            is_finished = True
        except KeyboardInterrupt:
            is_finished = False
        began, self.truth = self.truth, self.truth + self.envs.steps - before
        if watched:
            run = read_run(folder)
            assert run.is_finished is is_finished
            if self.policy is PairPolicy or (self.is_counted and is_finished):
                assert run.curve[0][0] == began
                assert run.steps == self.truth or not is_finished
        self.is_counted &= watched and is_finished

    @rule()
    def ask(self):
        boards = self.envs.venv.batch.reset()[0]
        self.model.predict(boards)
        with torch.no_grad():
            self.model.policy(torch.tensor(boards))

    @rule()
    def save(self):
        self.model.save(path := self.folder / f"{len(self.saved)}.zip")
        self.saved.append((path, self.truth, self.is_counted))

    @rule(pick=st.integers(0, 9), how=st.sampled_from(["load", "into this", "into a new one"]))
    def restore(self, pick, how):
        if not self.saved:
            return
        path, self.truth, self.is_counted = self.saved[pick % len(self.saved)]
        if how == "load":
            self.model = self.algorithm.load(path, self.envs)
        else:
            self.model = self.model if how == "into this" else self.new_model()
            self.model.set_parameters(path)
            self.is_counted = False

    @invariant()
    def the_stated_steps_are_the_true_ones(self):
        stated = evaluate(self.model, SMALL, episodes=1).results[0].get("training_steps")
        if self.policy is PairPolicy or (self.is_counted and self.truth):
            assert stated == self.truth
        elif stated is not None:  # steps that changed no weight may be left out
            assert self.truth - 32 < stated <= self.truth


TestStatedSteps = Lifetime.TestCase
TestStatedSteps.settings = settings(max_examples=20, stateful_step_count=8)


def test_a_model_plays_the_same_games_by_every_door(tmp_path, llk):
    llk_env.register("Twin-v0", rows=6, cols=6, gravity="down")
    model = small_model(envs=LianLianKanVecEnv(G6, 4), **MINE).learn(64)
    model.learn(0, valid(tmp_path / "mine" / "seed-0", G6))
    model.save(tmp_path / "plain.zip")
    copied = shutil.copy(tmp_path / "mine" / "seed-0" / "best.zip", tmp_path / "copied.zip")
    doors = [tmp_path / "plain.zip", copied, tmp_path / "mine" / "seed-0", tmp_path / "mine"]
    by_arguments = {"rows": 6, "cols": 6, "gravity": "down"}
    games = [(None, {}), (G6, {}), ("Twin-v0", {}), ("LianLianKan-v0", by_arguments)]

    def moves(evaluation):
        ((run,),) = evaluation.games.values()
        assert (evaluation.results[0]["training_steps"], "†" in str(evaluation)) == (64, False)
        return [run.moves_of(game) for game in range(3)]

    expected = moves(evaluate(model, G6, boards="valid", episodes=3))
    for number, (env_id, arguments) in enumerate(games):
        for door in (model, *doors):
            assert (
                moves(evaluate(door, env_id, boards="valid", episodes=3, **arguments)) == expected
            )
        flags = [
            f"--{name}={value}" for name, value in {"env": env_id, **arguments}.items() if value
        ]
        for door in doors:
            out = tmp_path / f"{number}-{door.name}-results"
            llk("eval", "--policy", door, "--boards=valid", "--episodes=3", "--out", out, *flags)
            assert moves(load_results(out)) == expected


def test_a_seed_that_was_interrupted_is_named_until_it_has_gone_on(tmp_path):
    llk_env.register("Twin-v0", rows=4, cols=4, gravity="left")

    def model(seed):
        return small_model(
            envs=LianLianKanVecEnv("Twin-v0", 4), seed=seed, options={"verbose": seed}
        )

    model(0).learn(64, valid(tmp_path / "seed-0", "Twin-v0"))
    with pytest.raises(KeyboardInterrupt):
        model(1).learn(64, [valid(tmp_path / "seed-1", "Twin-v0"), interrupt_at(40)])
    zips = sorted(tmp_path.glob("*/best.zip"))
    for runs in (tmp_path, zips):
        with pytest.raises(ValueError, match=r"seed-1.* is unfinished.*last\.zip"):
            evaluate({"mine": runs})
    assert read_curves({"mine": tmp_path})[1].label == "mine, seed 1 (unfinished)"
    again = PPO.load(tmp_path / "seed-1" / "last.zip", LianLianKanVecEnv("Twin-v0", 4))
    again.learn(64, valid(tmp_path / "seed-1", "Twin-v0"))
    del gym.registry["Twin-v0"]
    evaluation = evaluate({"mine": tmp_path}, boards="test", episodes=2)
    assert (evaluation.env, evaluation.results[0]["steps_by_run"]) == ("Twin-v0", [64, 96])
    (tmp_path / "seed-2" / "logs").mkdir(parents=True)
    with pytest.raises(ValueError, match="seed-2 is unfinished"):
        evaluate(tmp_path)


@pytest.mark.filterwarnings("ignore:.* plays another game")
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"network": "raw"}, "network.*raw"),
        ({"options": {"clip_range": 0.1}}, "clip_range"),
        ({"algorithm": MaskablePPO}, "MaskablePPO"),
        ({"envs": LianLianKanVecEnv(SMALL, 4, clear_bonus=3)}, "clear_bonus=3"),
        ({"envs": LianLianKanVecEnv(G6, 4)}, "rows=6"),
        ({"envs": VecNormalize(LianLianKanVecEnv(SMALL, 4), norm_obs=False)}, "VecNormalize"),
        ({"options": {"learning_rate": lambda left: 0.5 * left}}, "learning_rate.*0.5"),
    ],
)
def test_seeds_that_were_trained_otherwise_are_not_averaged(change, words, tmp_path):
    small_model().learn(0, valid(tmp_path / "seed-0"))
    small_model(seed=1, **change).learn(0, valid(tmp_path / "seed-1"))
    with pytest.raises(ValueError, match=f"more than one method.*{words}"):
        evaluate(tmp_path)


def test_only_what_changes_the_learning_keeps_seeds_apart(tmp_path):
    small_model().learn(0, valid(tmp_path / "seed-0"))
    model = small_model(seed=1, network="pairs").learn(0, valid(tmp_path / "seed-01"))
    slip = PPO.load(tmp_path / "seed-01" / "last.zip", LianLianKanVecEnv(SMALL, 2))
    slip.learn(0, valid(tmp_path / "seed-01"))
    assert len(evaluate(tmp_path, episodes=1).results[0]["clear_rate_by_run"]) == 2
    model.env.set_boards(Setup(SMALL, rows=2).deal([0]))
    model.learn(32, valid(tmp_path / "seed-01"))
    with pytest.raises(ValueError, match="boards chosen while training=True"):
        evaluate(tmp_path)


def test_runs_that_were_forked_from_one_model_stay_apart(tmp_path):
    small_model().learn(0, valid(tmp_path / "base"))

    def go_on(source, target):
        model = PPO.load(tmp_path / source / "last.zip", LianLianKanVecEnv(SMALL, 4))
        model.learn(0, valid(tmp_path / target))

    go_on("base", "one"), go_on("base", "other"), go_on("one", "one")
    for source in ("base", "other"):
        with pytest.raises(ValueError, match="holds another run"):
            go_on(source, "one")


def test_a_run_goes_on_only_with_its_scale(tmp_path):
    envs = LianLianKanVecEnv(SMALL, 4)
    small_model(MaskablePPO, VecNormalize(envs), policy="MlpPolicy").learn(32, valid(tmp_path))
    before = contents_of(tmp_path)
    for env in (envs, VecNormalize(envs)):
        with pytest.raises(ValueError, match=r"VecNormalize\.load"):
            MaskablePPO.load(tmp_path / "last.zip", env).learn(32, valid(tmp_path))
    assert contents_of(tmp_path) == before
    scaled = VecNormalize.load(tmp_path / "vecnormalize.pkl", envs)
    MaskablePPO.load(tmp_path / "last.zip", scaled).learn(32, valid(tmp_path))
    assert read_run(tmp_path).steps == 64


def test_weights_that_were_copied_in_have_unknown_steps(tmp_path):
    trained, new = (small_model(MaskablePPO, policy="MlpPolicy") for _ in range(2))
    new.policy.load_state_dict(trained.learn(32).policy.state_dict())
    assert counted_steps(new.learn(32, valid(tmp_path))) is None


def test_no_model_is_chosen_on_boards_for_reporting(tmp_path):
    with pytest.raises(ValueError, match="'test'"):
        small_model(envs=LianLianKanVecEnv(G6, 4)).learn(
            0, valid(tmp_path, G6, boards=load_boards(G6)[:2])
        )


@pytest.mark.filterwarnings("ignore:.* plays another game")
def test_boards_that_were_padded_for_training_do_not_score_it(tmp_path):
    model = small_model(envs=LianLianKanVecEnv(G8, 4))
    model.env.set_boards(boards := load_boards(G6)[500:503])
    model.learn(0, valid(tmp_path, G8))
    llk_env.register("Twin-v0", boards=boards, gravity="down")
    for env_id, arguments, words in (
        ("Twin-v0", {}, "say which"),
        (G6, {"boards": "test"}, "cannot score"),
    ):
        with pytest.raises(ValueError, match=words):
            evaluate(tmp_path, env_id, episodes=1, **arguments)


def test_a_run_counts_the_steps_without_its_callback_and_those_that_it_abandoned(tmp_path):
    model = small_model(**MINE).learn(32).learn(64, valid(tmp_path))
    model.save(tmp_path / "earlier.zip")
    model.learn(64).learn(32, valid(tmp_path))
    assert [steps for steps, _ in read_run(tmp_path).curve] == [32, 64, 96, 160, 192]
    PPO.load(tmp_path / "earlier.zip", model.env).learn(32, valid(tmp_path))
    assert read_run(tmp_path).steps == 224


def test_a_curve_says_if_it_counts_from_an_unknown_start(tmp_path):
    small_model(MaskablePPO, policy="MlpPolicy").learn(32).learn(32, valid(tmp_path))
    assert "training_steps" not in evaluate(tmp_path, episodes=1).results[0]
    for source in (tmp_path, tmp_path / "curve.csv"):
        assert read_curves({"m": source})[0].label == "m (steps from an unknown start)"


def test_imitation_makes_the_steps_unknown():
    model = small_model(**MINE)
    model.policy.evaluate_actions(torch.tensor(model.env.reset()), torch.zeros(4))
    assert counted_steps(model.learn(32)) is None


@pytest.mark.parametrize(
    ("name", "child", "rows"),
    [
        ("callback_on_new_best", lambda: callbacks.StopTrainingOnRewardThreshold(0.1), 1),
        ("callback_after_eval", lambda: callbacks.StopTrainingOnNoModelImprovement(1), 3),
    ],
)
def test_a_run_that_a_callback_has_stopped_is_finished(name, child, rows, tmp_path):
    model = small_model(options={"learning_rate": 0})
    model.learn(10_000, valid(tmp_path, episodes=10, **{name: child()}))
    run = read_run(tmp_path)
    assert (run.is_finished, len(run.curve), run.steps) == (True, rows, model.num_timesteps)


def test_each_clear_rate_is_logged_at_its_own_step(tmp_path):
    model = small_model(**MINE)
    model.set_logger(configure(str(tmp_path / "log"), ["csv"]))
    model.learn(128, valid(tmp_path / "run", every=64, boards=None))
    with open(tmp_path / "log" / "progress.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["valid/clear_rate"]]
    assert [row["time/total_timesteps"] for row in rows] == ["0", "64", "128"]


def test_no_command_writes_over_a_callbacks_files(tmp_path, llk):
    small_model().learn(0, valid(tmp_path))
    assert "would destroy" in llk("eval", "--episodes", 1, "--csv", tmp_path / "curve.csv")[2]
    assert "not a run of llk train" in llk("train", "--out", tmp_path, "--overwrite")[2]


def test_it_refuses_to_run_inside_an_event(tmp_path):
    with pytest.raises(TypeError, match=r"inside EveryNTimesteps.*every="):
        small_model().learn(32, callbacks.EveryNTimesteps(8, valid(tmp_path)))


@pytest.mark.ecosystem
def test_it_validates_in_workers_beside_tensorboard(tmp_path):
    model = small_model(options={"tensorboard_log": str(tmp_path / "logs")})
    model.learn(0, valid(tmp_path / "run", episodes=60, workers=2))
    expected = evaluate(model, boards="valid", episodes=60).results[0]["clear_rate"]
    assert read_run(tmp_path / "run").curve == [(0, expected)]


@pytest.mark.parametrize(
    ("boards", "words"),
    [
        ("test", "never train"),
        (load_boards(G6, "hard")[7:9, :, ::-1], "'hard'"),
        ("valid", "choose"),
    ],
)
@pytest.mark.parametrize("is_chosen_later", [False, True])
def test_a_model_may_not_train_on_the_boards_that_score_it(
    boards, words, is_chosen_later, tmp_path
):
    envs = LianLianKanVecEnv(G6, 4, boards=None if is_chosen_later else boards)

    def choose(*_):
        if is_chosen_later:  # and back again, before the callback could look
            envs.set_boards(boards), envs.set_boards(None)
        return True

    with pytest.raises(ValueError, match=words):
        small_model(envs=envs).learn(
            32, [valid(tmp_path, G6, episodes=None), callbacks.ConvertCallback(choose)]
        )


def test_the_record_says_that_boards_were_chosen_and_those_do_not_score_it(tmp_path):
    boards, model = Setup(G6).deal(range(5)), small_model(envs=LianLianKanVecEnv(G6, 4))
    llk_env.register("Twin-v0", boards=boards, gravity="down")
    model.env.set_boards(boards[:2])
    model.learn(32, valid(tmp_path, G6))
    assert read_run(tmp_path).trained_on.were_chosen
    assert evaluate(tmp_path, episodes=1).arguments == {}
    for policy in (tmp_path, model):
        with pytest.raises(ValueError, match="say which boards"):
            evaluate(policy, "Twin-v0")


@pytest.mark.parametrize(
    ("algorithm", "policy"), [(PPO, PairPolicy), (PairDQN, PairPolicy), (MaskablePPO, "MlpPolicy")]
)
@pytest.mark.parametrize("hidden", [False, True])
def test_any_model_with_a_value_guides_a_search(algorithm, policy, hidden, tmp_path):
    model = small_model(algorithm, LianLianKanVecEnv(SMALL, 4, hidden=hidden), policy=policy)
    model.learn(0, valid(tmp_path / "seed-0", hidden=hidden))
    searches = [f"{tmp_path}@500", f"{tmp_path / 'seed-0' / 'best.zip'}@500"]
    for result in evaluate(searches, boards="valid", episodes=4).results:
        assert (result["track"], result["clear_rate"] == 1 or hidden) == ("search", True)


def test_a_search_with_the_critic_of_ppo_beats_ppo():
    options = {"boards": "valid", "episodes": 30}
    _, search = evaluate(["ppo", "ppo@1000"], "LianLianKan-Inward-8x12-v0", **options).results
    assert search["difference"] > 0.15


def test_reading_a_record_imports_nothing(tmp_path):
    small_model().learn(0, valid(tmp_path))
    members = members_of(tmp_path / "best.zip")
    record = json.loads(members["llk_record.json"])
    record["game"] = {"env_id": "this:Some-v0", "preset": None}
    (tmp_path / "best.zip").write_bytes(zipped(members | {"llk_record.json": json.dumps(record)}))
    with pytest.raises(ValueError, match="not registered"):
        evaluate(tmp_path)
    assert "this" not in sys.modules


def test_a_zip_finds_its_code_in_the_working_folder(tmp_path, monkeypatch, llk):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    shutil.copy(sys.modules[Cells.__module__].__file__, "parts.py")
    small_model(features_extractor_class=__import__("parts").Cells).save("model.zip")
    del sys.modules["parts"], sys.path[0]
    command = ["eval", "--env", SMALL, "--episodes", 1, "--policy", "model.zip"]
    assert llk(*command)[::2] == (0, "")
    del sys.modules["parts"].Cells
    assert "needs code that is not here" in llk(*command)[2]
    del sys.modules["parts"]
    Path("parts.py").unlink()
    importlib.invalidate_caches()
    assert "No module named 'parts'" in llk(*command)[2]


def curve_in(folder):
    with open(folder / "curve.csv", newline="") as file:
        return [(int(row["steps"]), float(row["clear_rate"])) for row in csv.DictReader(file)]


@pytest.mark.parametrize("algorithm", [MaskablePPO, PairDQN])
def test_validation_keeps_the_best_model_and_changes_nothing(algorithm, tmp_path):
    plain = small_model(algorithm, **MINE).learn(96).learn(32)
    model = small_model(algorithm, **MINE)
    for steps in (96, 32):
        model.learn(steps, ValidCallback(tmp_path, SMALL, every=64, episodes=20))
    assert all(map(torch.equal, *(each.policy.state_dict().values() for each in (plain, model))))
    curve = curve_in(tmp_path)
    assert [steps for steps, _ in curve] == [0, 64, 96, 128]
    (best,) = evaluate(tmp_path / "best.zip", SMALL, boards="valid", episodes=20).results
    assert (best["clear_rate"], *best["checkpoint_by_run"]) == max(row[::-1] for row in curve)
    assert best["steps_by_run"] == [evaluate(model, SMALL, episodes=1).results[0]["training_steps"]]
    assert best["steps_by_run"] == [128]
    for other, options in ((plain, {}), (model, {"shuffles": 1})):
        with pytest.raises(ValueError, match="holds another run"):
            other.learn(32, ValidCallback(tmp_path, SMALL, episodes=20, **options))
    assert curve_in(tmp_path) == curve


def test_seeds_are_one_method(tmp_path, llk):
    for seed in range(2):
        callback = ValidCallback(tmp_path / f"seed-{seed}", SMALL, episodes=5)
        small_model(seed=seed).learn(32, callback)
    curves = read_curves({"mine": tmp_path})
    assert [(each.game, each.label, each.steps) for each in curves] == [
        (SMALL, "mine", [0, 32])
    ] * 2
    zips = sorted(tmp_path.glob("*/best.zip"))
    listed, whole = (evaluate({"m": each}, SMALL, episodes=3) for each in (zips, tmp_path))
    assert games_of(listed) == games_of(whole)
    assert whole.results[0]["steps_by_run"] == [32, 32]
    flags = [f"--policy=m={each}" for each in zips]
    assert "runs" in llk("eval", "--env", SMALL, "--episodes", 1, *flags)[1]


def test_the_best_zip_keeps_its_scale(tmp_path):
    options = {"wrappers": [Planes], "episodes": 30}
    envs = VecNormalize(LianLianKanVecEnv(SMALL, 4, wrappers=[Planes]))
    model = MaskablePPO("MlpPolicy", envs, n_steps=16, n_epochs=1, seed=0).learn(64)
    model.learn(0, ValidCallback(tmp_path, SMALL, **options), reset_num_timesteps=False)
    as_zip, as_object = (evaluate({"m": each}, SMALL, **options) for each in (tmp_path, model))
    assert games_of(as_zip) == games_of(as_object)


@pytest.mark.parametrize("options", [{"boards": "test"}, {"out": "results"}, {"every": 0}])
def test_validation_refuses_what_it_must_not_do(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        ValidCallback("runs", SMALL, **options)
