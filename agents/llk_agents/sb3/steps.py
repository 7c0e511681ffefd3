"""Tells the boards that a policy acts on in training from those that it is merely asked about."""

import inspect

# SB3's algorithms play in a method of this name, and call their callbacks from there.
_ROLLOUT = "collect_rollouts"
_CALLBACKS = ("on_step", "on_rollout_start", "on_rollout_end")


def is_called_by_a_rollout() -> bool:
    """Whether an algorithm is asking for its next move.

    SB3 calls a policy then just as a user would, so only the caller shows the difference.
    """
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name not in (_ROLLOUT, *_CALLBACKS):
        frame = frame.f_back
    return frame is not None and frame.f_code.co_name == _ROLLOUT
