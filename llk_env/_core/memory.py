"""Refuses at once what could only end in swapping or a kill."""

import contextlib
import functools
import sys
from pathlib import Path

import psutil

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_fits(size: int, what: str, advice: str) -> None:
    """`size` is in bytes."""
    if size > (room := min(_memory_bytes(), _address_space(size))):
        raise ValueError(
            f"{what} needs {size / 2**30:,.1f} GiB of memory, "
            f"but there is room for {room / 2**30:.1f} GiB; {advice}"
        )


def _address_space(size: int) -> int:
    """What `ulimit -v` leaves. Asking is too slow for a small size, which is taken to fit."""
    if size < 2**26 or not hasattr(psutil, "RLIMIT_AS"):
        return sys.maxsize
    limit, _ = (process := psutil.Process()).rlimit(psutil.RLIMIT_AS)
    return sys.maxsize if limit < 0 else max(limit - process.memory_info().vms, 0)


@functools.cache
def _memory_bytes() -> int:
    limits = [psutil.virtual_memory().total]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return int(min(limits))
