"""What the engine is to run: a task, and where its boards come from."""

from dataclasses import dataclass

from llk_env._core.task import Task
from llk_env._core.types import Board


@dataclass(frozen=True, eq=False)
class Settings:
    task: Task
    starts: Board  # finished boards if `deal` is None; else each layout with its deck in order
    deal: str | None
    masks: str = "compact"
    max_steps: int | None = None

    @property
    def board_count(self) -> int:
        """How many fixed boards there are; 0 if they are dealt."""
        return 0 if self.deal else len(self.starts)
