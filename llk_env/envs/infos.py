"""The arrays that a batch returns, arranged as Gymnasium's vector environments arrange them."""

import sys

import numpy as np

from llk_env.core import checks
from llk_env.core.types import Array, Info
from llk_env.engine.engine import Engine
from llk_env.kernels.batch import Report, describe

_COMMON_KEYS = ("pairs_left", "shuffles_left", "illegal", "is_success")
_KEYS = {
    "dense": ("action_mask", *_COMMON_KEYS),
    "compact": (*_COMMON_KEYS, "legal_actions", "legal_count"),
    "both": ("action_mask", *_COMMON_KEYS, "legal_actions", "legal_count"),
}
_SPARE_MASKS = 3


class Reporter:
    def __init__(self, engine: Engine, masks: str) -> None:
        self._engine, self._form = engine, masks
        if masks != "compact":
            size, advice = engine.count * engine.task.action_count, 'use masks="compact"'
            checks.array_bytes(f"the masks of {engine.count:,} boards", size, advice)
        self._indexed = engine.has_indices
        self._keys = (*_KEYS[masks], "board_index") if self._indexed else _KEYS[masks]
        keys = (*self._keys, "hidden_counts") if engine.task.hidden else self._keys
        self._presence_keys = tuple(f"_{key}" for key in keys)
        self._shape = (engine.count, *engine.task.shape)
        self._action_count = engine.task.action_count
        self._masks: list[Array] = []

    def blank(self, masks: str | None = None) -> Report:
        """Arrays for a kernel to fill. Nobody else holds any of them."""
        count, masks = self._engine.count, masks or self._form
        dense = masks != "compact"
        width = 0 if masks == "dense" else self._engine.max_pairs
        return Report(
            np.empty(self._shape, np.int8),
            self._unheld_mask() if dense else np.empty((count, 0), np.int8),
            np.empty((count, width), np.int32),
            np.empty(count, np.int64),
            np.empty(count, np.int64),
            np.empty(count, np.int64),
            np.empty(count, bool),
            np.empty(count, bool),
            np.empty(count if self._indexed else 0, np.int64),
        )

    def _unheld_mask(self) -> Array:
        """Reuses a dense mask once its last user has let go of it, and of every view of it.

        The system maps a large allocation page by page, which would cost more than the step.
        """
        probe = [np.empty(0)]
        for index in range(len(self._masks)):
            if sys.getrefcount(self._masks[index]) == sys.getrefcount(probe[0]):
                return self._masks[index].view()
        mask = np.empty((self._engine.count, self._action_count), np.int8)
        self._masks = [*self._masks[1 - _SPARE_MASKS :], mask]
        return mask.view()

    def blank_final(self) -> Report:
        """Zeroed arrays for the boards that end. Only a time limit leaves any of them a mask."""
        count, masked = self._engine.count, self._engine.max_steps is not None
        return Report(
            np.zeros(self._shape, np.int8),
            *self._zeroed_masks(masked),
            legal_count=np.zeros(count, np.int64),
            pairs_left=np.zeros(count, np.int64),
            shuffles_left=np.zeros(count, np.int64),
            illegal=np.zeros(count, bool),
            is_success=np.zeros(count, bool),
            board_index=np.zeros(count if self._indexed else 0, np.int64),
        )

    def _zeroed_masks(self, wanted: bool) -> tuple[Array, Array]:
        engine = self._engine
        dense = self._action_count if wanted and "action_mask" in self._keys else 0
        compact = engine.max_pairs if wanted and "legal_actions" in self._keys else 0
        return np.zeros((engine.count, dense), np.int8), np.zeros((engine.count, compact), np.int32)

    def current(self, masks: str | None = None) -> Report:
        report = self.blank(masks)
        describe(self._engine.games, 0, self._engine.count, report)
        return report

    def info(self, report: Report, present: Array | None = None) -> Info:
        """Makes an info, with a `_key` mask for each value. Rows not `present` are zero."""
        info = self._values(report)
        if present is not None:
            for values in info.values():
                values[~present] = 0
        return self._with_presence(info, True if present is None else present)

    def _values(self, report: Report) -> Info:
        """Picks the info's values out of a report, and hides its tiles if the task does."""
        info = {key: getattr(report, key) for key in self._keys}
        if self._engine.task.hidden:
            info["hidden_counts"] = self._engine.hide(report.observation)
        return info

    def _with_presence(self, info: Info, present: Array | bool) -> Info:
        presence = np.empty((len(self._presence_keys), self._engine.count), bool)
        presence[:] = present
        info.update(zip(self._presence_keys, presence, strict=True))
        return info

    def final_info(self, final: Report, ended: Array) -> Info:
        if self._engine.max_steps is None:
            dense, compact = self._zeroed_masks(True)
            compact[ended] = -1
            final = final._replace(action_mask=dense, legal_actions=compact)
        info = self._values(final)
        observations = np.full(self._engine.count, None, object)
        for index in np.flatnonzero(ended).tolist():
            observations[index] = final.observation[index].copy()
        return {
            "final_obs": observations,
            "_final_obs": ended.copy(),
            "final_info": self._with_presence(info, ended),
            "_final_info": ended.copy(),
        }
