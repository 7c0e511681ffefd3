"""The game that a network learned, and how another game differs from it."""

from typing import Any, NamedTuple

from llk_agents.networks.catalog import split_name
from llk_env import Rules, Task
from llk_env.wrappers.base import hides_tiles


def id_learned(description: dict[str, Any], env_id: str) -> str:
    """The id that some weights learned. If they learned several, with `env_id` among them, that."""
    others = description.get("recipe", {}).get("other_envs", ())
    return env_id if env_id in others else description["env"]


class Learned(NamedTuple):
    """The game that a network learned. A field is None if the stored network does not say."""

    shape: tuple[int, ...] | None
    rules: Rules | None
    hidden: bool | None

    @classmethod
    def of_weights(cls, description: dict[str, Any], env_id: str, task: Task) -> "Learned":
        """Reads it from a description of weights that are to play `env_id`."""
        is_own_id = id_learned(description, env_id) == description["env"]
        shape = tuple(description["shape"]) if is_own_id else task.shape
        return cls(shape, Rules(**description["rules"]), split_name(description["network"])[1])

    @classmethod
    def of_model(cls, model: Any) -> "Learned":
        """Reads it from a model of stable-baselines3, which keeps the space of its observations."""
        space = model.policy.observation_space
        rules = getattr(model.policy, "rules", None) or getattr(space, "rules", None)
        if space.dtype == "int8" and len(space.shape) == 2:
            return cls(space.shape, rules, hides_tiles(space))
        return cls(None, rules, None)

    def fits(self, task: Task) -> bool:
        return self.difference(task) is None

    def difference(self, task: Task) -> str | None:
        """A sentence that names both games, or None if the task is the game that was learned."""
        theirs = {"shape": self.shape, **(vars(self.rules) if self.rules else {})}
        theirs["hidden"] = self.hidden
        ours = {"shape": task.shape, **vars(task.rules), "hidden": task.hidden}
        names = [name for name, value in theirs.items() if value not in (None, ours[name])]
        if not names:
            return None
        learned, played = (
            ", ".join(f"{name}={game[name]!r}".replace("shape=", "shape ") for name in names)
            for game in (theirs, ours)
        )
        return f"it was made for {learned}, but this game has {played}"
