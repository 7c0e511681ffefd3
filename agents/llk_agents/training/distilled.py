"""The method `distilled`: a network learns each position's chance of being cleared.

At first the labels are the win rates of random playouts. After that they come from the network's
own games: a search one move deep at every step, backed up along the game as a lambda-return.

With hidden tiles there are no playouts, and a position is what a move leaves before any tile turns
over. So the network itself learns the average over what may be uncovered. It learns that far sooner
from a `teacher`, which sees the whole board and rates what every legal pair leaves.
"""

from typing import NamedTuple

import numpy as np

from llk_agents.networks.base import ValueNetwork, with_counts
from llk_agents.networks.weights import load_network
from llk_agents.runs.recipe import Recipe
from llk_agents.training.value_learner import ValueLearner
from llk_env import offered_actions
from llk_env.core.types import Array
from llk_env.planning import Children, Generator


class _Step(NamedTuple):
    """One step of all the games. Each field has a row for each board."""

    position: Array  # which is to be labelled
    best_chance: Array
    took_best: Array
    ended: Array
    won: Array
    may_shuffle: Array


class DistilledLearner(ValueLearner):
    def __init__(self, recipe: Recipe, seed: int) -> None:
        super().__init__(recipe, seed)
        self._playout_generator = Generator(seed)
        self._teacher = self.recipe.teacher and self._loaded(self.recipe.teacher)
        options = {"autoreset_mode": "same_step", "masks": "compact", "hidden": False}
        self._envs = self.setup.make_vec(recipe.envs, **options)
        self._observations, self._info = self._envs.reset(seed=seed)
        self._results: list[bool] = []

    def _loaded(self, name: str) -> ValueNetwork:
        network = load_network(self.recipe.weights_named(name), self.task, self.device)
        if not isinstance(network, ValueNetwork) or network.hidden:
            raise ValueError(f"teacher must be a network that rates whole boards; {name} is not")
        return network

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        self._results.clear()
        if self._teacher:
            loss = self._learn_from(self._teacher, progress)
        else:
            positions, labels, may_shuffle = self.play()
            if progress < self.recipe.playout_share and not self.task.hidden:
                # A playout stops at a dead end, so it says too little where a shuffle is left.
                boards, games = positions[~may_shuffle], self.recipe.playouts
                left = self.model.playouts(boards, games, self._playout_generator)
                labels[~may_shuffle] = (left == 0).mean(axis=1)
            loss = self.fit(positions, labels, progress)
        figures = {"train/loss": loss}
        if self._results:
            figures["train/clear_rate"] = float(np.mean(self._results))
        return self.recipe.envs * self.recipe.rollout_steps, figures

    def _step(self) -> tuple[_Step, Children]:
        """Plays the best-rated pair of each board, or now and then a random one."""
        boards = self._observations
        legal = offered_actions(self._info)
        everyone = np.arange(len(boards))
        may_shuffle = self._info["shuffles_left"] > 0
        if self.task.hidden:
            boards = with_counts(self.model.hide(boards), self.model.hidden_counts(boards))
        children, places = self.network.look_ahead(boards, legal, self.model)
        chances = np.full(legal.shape, -1.0)
        rows = np.zeros(legal.shape, np.int64)
        chances[children.parent, places] = self.chances(children, may_shuffle[children.parent])
        rows[children.parent, places] = np.arange(len(places))
        best = chances.argmax(axis=1)
        random = self.generator.integers((chances >= 0).sum(axis=1))
        explores = self.generator.random(len(boards)) < self.recipe.exploration
        place = np.where(explores, random, best)
        self._observations, _, ended, _, self._info = self._envs.step(legal[everyone, place])
        won = self._info["final_info"]["is_success"] if ended.any() else ended
        self._results += won[ended].tolist()
        position = children.board[rows[everyone, place]] if self.task.hidden else boards
        step = _Step(position, chances[everyone, best], place == best, ended, won, may_shuffle)
        return step, children

    def play(self) -> tuple[Array, Array, Array]:
        """Positions from the network's own games, their labels, and whether a shuffle is left."""
        steps = [self._step()[0] for _ in range(self.recipe.rollout_steps)]
        played = _Step(*map(np.array, zip(*steps, strict=True)))
        labels = played.best_chance
        outcomes = played.won.astype(float)
        is_known = played.ended.copy()
        for step in reversed(range(len(steps))):
            if step + 1 < len(steps):
                outcomes[step] = np.where(played.ended[step], played.won[step], labels[step + 1])
                is_known[step] = True
            # What follows a random pair says nothing about the best pair.
            weight = self.recipe.trace_decay * (played.took_best[step] & is_known[step])
            labels[step] += weight * (outcomes[step] - labels[step])
        if self.task.hidden:
            return played.position[is_known], outcomes[is_known], played.may_shuffle[is_known]
        return np.concatenate(played.position), labels.ravel(), played.may_shuffle.ravel()

    def _learn_from(self, teacher: ValueNetwork, progress: float) -> float:
        positions, labels, parents = [], [], []
        for step in range(self.recipe.rollout_steps):
            whole = self._observations
            legal = offered_actions(self._info)
            children = self._step()[1]
            positions.append(children.board)
            labels.append(teacher.chances(teacher.look_ahead(whole, legal, self.model)[0]))
            parents.append(children.parent + step * len(whole))
        boards, chances, moves = map(np.concatenate, (positions, labels, parents))
        return self.fit(boards, chances, progress, moves)

    def close(self) -> None:
        self._envs.close()
