"""Which game is this?"""

from dataclasses import dataclass
from typing import Any, cast

from llk_env._core import checks
from llk_env._core.pickling import PickledByPublicName
from llk_env._core.rules import rules_or_default
from llk_env._engine.settings import GameSpec, Rewards, identity_of
from llk_env._tasks.arguments import OPTIONS
from llk_env._tasks.parsing import parse_arguments
from llk_env._tasks.registry import DEFAULT_ID, checked_id


@dataclass(frozen=True)
class Task(GameSpec, PickledByPublicName, public="llk_env"):
    """A game's shape, kinds, rules, shuffles and rewards. Environments have one as `task`.

    ```python
    task = Task.from_id("LianLianKan-v0", gravity="down")
    task.shape, task.kinds, task.action_count  # (8, 12), 24, 4560
    ```
    """

    def __post_init__(self) -> None:
        if not isinstance(self.rewards, Rewards):
            raise TypeError(f"rewards must be a Rewards, got {checks.shown(self.rewards)}")
        object.__setattr__(self, "shape", checks.shape("shape", self.shape))
        object.__setattr__(self, "rules", rules_or_default(self.rules))
        for name, value in identity_of(self).items():
            cast(Any, OPTIONS[name].check)(name, value)

    @classmethod
    def from_id(cls, env_id: str = DEFAULT_ID, **arguments: Any) -> "Task":
        """The task of `gym.make(env_id, **arguments)`, without making an environment."""
        given = {"preset": checked_id("env_id", env_id), **arguments}
        return cls(**vars(parse_arguments(given, deal_levels=False).settings.game))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"rewards": tuple(self.rewards)}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved, rewards=Rewards(*saved["rewards"]))
