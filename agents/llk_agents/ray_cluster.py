"""Starts a private Ray on loopback, or joins a cluster that answers in time."""

import contextlib
import logging
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from urllib.parse import urlsplit

CONNECT_SECONDS = 5
ANSWER_SECONDS = 30
_LOCAL_SETTINGS = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray on loopback
    "RAY_worker_niceness": "0",  # or workers would starve beside any other busy process
}


@contextlib.contextmanager
def connected(address: str | None, workers: int) -> Iterator[None]:
    """Connects to Ray. Enter this before anything imports it, as it reads its settings then."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address is None:
        os.environ.update(_LOCAL_SETTINGS)
    else:
        _check_answers(address)
    import ray

    if ray.is_initialized():  # the caller's own Ray, which is theirs to stop
        yield
        return
    try:
        if address is None:
            _start_locally(workers)
        else:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        yield
    finally:
        ray.shutdown()


def _start_locally(workers: int) -> None:
    from unittest import mock  # which loads asyncio

    import ray
    from ray._private import node, ray_constants

    # Even with the dashboard and usage reports off, Ray starts a server for them, and that asks
    # cloud metadata addresses where it is running. No setting stops it.
    with mock.patch.object(node.Node, "start_api_server"):
        ray_constants.ENABLE_RAY_CLUSTER = False  # in case Ray was imported before the setting
        ray.init(
            "local",
            num_cpus=workers + 1,
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )


def _check_answers(address: str) -> None:
    """Tries a cluster from a process that can be killed, since `ray.init` retries for minutes."""
    if address != "auto":
        try:
            parts = urlsplit(address if "://" in address else f"//{address}")
            if not (parts.hostname and parts.port):
                raise ValueError
        except ValueError:
            raise ValueError(
                f"the Ray address must be HOST:PORT or auto, got {address!r}"
            ) from None
        try:
            socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()
        except OSError as error:
            raise ValueError(f"Ray at {address} does not answer: {error}") from None
    probe = [sys.executable, "-c", "import ray, sys; ray.init(sys.argv[1])", address]
    try:
        result = subprocess.run(probe, capture_output=True, text=True, timeout=ANSWER_SECONDS)
    except subprocess.TimeoutExpired:
        raise ValueError(f"Ray at {address} does not answer within {ANSWER_SECONDS} s") from None
    if result.returncode:
        cause = (result.stderr.strip().splitlines() or ["it ended with an error"])[-1]
        raise ValueError(f"Ray at {address} does not answer: {cause}")
