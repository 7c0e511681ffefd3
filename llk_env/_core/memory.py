"""Refuses at once what could only end in swapping or a kill."""

import contextlib
import functools
from pathlib import Path

import psutil

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_fits(size: int, what: str, advice: str) -> None:
    """`size` is in bytes."""
    if size > _memory_bytes():
        raise ValueError(
            f"{what} needs {size / 2**30:,.1f} GiB of memory, "
            f"but there are {_memory_bytes() / 2**30:.1f} GiB; {advice}"
        )


@functools.cache
def _memory_bytes() -> int:
    limits = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return int(min(limits))
