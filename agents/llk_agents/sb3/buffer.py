"""A rollout buffer for MaskablePPO without dense masks."""

from typing import Any

import numpy as np
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from stable_baselines3.common.buffers import RolloutBuffer

from llk_env import offered_actions
from llk_env.core.types import Array


class CompactRolloutBuffer(MaskableRolloutBuffer):
    """The `rollout_buffer_class` for `PairPolicy`: it keeps only the legal actions' numbers."""

    __module__ = "llk_agents.sb3"  # the path that zips store

    def reset(self) -> None:
        self.mask_dims = 2  # no game has two actions, so this is never taken for a dense mask
        self.action_masks = np.full((self.buffer_size, self.n_envs, self.mask_dims), -1, np.int32)
        RolloutBuffer.reset(self)

    def add(self, *args: Any, action_masks: Array | None = None, **kwargs: Any) -> None:
        if action_masks is None:  # under `use_masking=False`, the policy finds the legal pairs
            RolloutBuffer.add(self, *args, **kwargs)
            return
        dense = action_masks.reshape(self.n_envs, -1)
        legal = offered_actions({"action_mask": dense})
        # The policy knows a dense mask by its width, so a compact one must never have that width.
        width = legal.shape[1] + (legal.shape[1] == dense.shape[1])
        if width > self.mask_dims:
            extra = ((0, 0), (0, 0), (0, width - self.mask_dims))
            self.action_masks = np.pad(self.action_masks, extra, constant_values=-1)
            self.mask_dims = width
        self.action_masks[self.pos, :, : legal.shape[1]] = legal
        RolloutBuffer.add(self, *args, **kwargs)
