"""The observation space, which is all that some libraries show a model of its environment."""

from typing import Any

from gymnasium import spaces

from llk_env.core.rules import Rules


class BoardSpace(spaces.Box):
    """A `Box` of boards that also holds the game's `rules`."""

    __module__ = "llk_env"  # the path that pickles and SB3's zips store
    rules: Rules

    def __ne__(self, other: Any) -> bool:
        """Refuses a model's space that differs from this one only in its rules.

        Stable-baselines3 asks `!=` before it gives a model another environment, and this is our
        only say in that. Its own error would show two boxes that look the same.
        """
        if not self == other:
            return True
        if (theirs := getattr(other, "rules", self.rules)) != self.rules:
            raise ValueError(
                f"these boards are played under different rules: {theirs} and {self.rules}. "
                "To move a model to other rules, build a new model on the new environment, and "
                "call its set_parameters with the old model's file"
            )
        return False
