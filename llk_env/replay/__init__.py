"""A game that can be looked at: its steps, the move that lost it, its page and its GIF."""

from llk_env.replay.mistakes import Mistake
from llk_env.replay.replay import Replay

__all__ = ["Mistake", "Replay"]
