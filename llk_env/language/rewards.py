"""Rewards for replies to puzzles, in the form that TRL calls."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from llk_env.prompts.replies import cells_in

Pairs = Sequence[Sequence[int]]
# Libraries put a thought under many keys, so any key but these is taken for one.
_NO_THOUGHT = {"role", "content", "type", "text", "name", "id", "refusal", "annotations", "audio"}
_NO_THOUGHT |= {"tool_calls", "tool_call_id", "function_call", "metadata"}


def legal_reward(
    completions: Sequence[Any], *, legal: Sequence[Pairs], thinking: Any = False, **_: Any
) -> list[float]:
    """Pays 1.0 for each completion that names a legal pair, and otherwise 0.0. None raises.

    A completion is a string or a list of messages. It must end with its answer, as for `Text`. With
    `thinking=True`, for a chat template that opens `<think>` itself, a string must also close that
    thought. In a message, the thought counts as split off already. Other keywords are ignored.
    """
    return _rewards(completions, legal, thinking)


def winning_reward(
    completions: Sequence[Any], *, winning: Sequence[Pairs], thinking: Any = False, **_: Any
) -> list[float]:
    """Pays as `legal_reward` does, but for a pair after which the board can still be cleared."""
    return _rewards(completions, winning, thinking)


def _rewards(completions: Sequence[Any], wanted: Sequence[Pairs], thinking: Any) -> list[float]:
    """Pays each completion that names a wanted pair. `thinking` may be a dataset's column."""
    if isinstance(completions, str) or len(completions) != len(wanted):
        raise ValueError(f"completions must be a list with one for each of the {len(wanted)} rows")
    rewards = []
    column = np.broadcast_to(thinking, len(wanted))
    for completion, pairs, thinks in zip(completions, wanted, column, strict=True):
        a, b = cells_in(_text_of(completion), bool(thinks)) or ((), ())
        allowed = {tuple(map(int, pair)) for pair in pairs}
        rewards.append(float((*a, *b) in allowed or (*b, *a) in allowed))
    return rewards


def _text_of(completion: Any) -> str:
    """Joins all that the assistant wrote. Thinking that was split off has been closed."""
    if isinstance(completion, list | tuple):
        return "\n".join(map(_text_of, completion))
    if isinstance(completion, Mapping) and completion.get("role", "assistant") == "assistant":
        if completion.get("type") in ("thinking", "reasoning"):
            return "</think>"
        text = _text_of(completion.get("content", completion.get("text")))
        thoughts = [completion[key] for key in completion.keys() - _NO_THOUGHT]
        # TRL's parsers leave no key at all for a thought that was closed while still blank.
        is_closed = any(each is not None for each in thoughts) if thoughts else "role" in completion
        return f"</think>{text}" if is_closed else text
    return completion if isinstance(completion, str) else ""
