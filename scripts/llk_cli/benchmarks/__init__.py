"""Speed and memory, each beside `CartPole-v1` measured in the same run."""

from collections.abc import Callable, Iterator

from llk_cli.benchmarks import drawing, jax_scan, peers, searching, stepping, training
from llk_cli.benchmarks.timing import Bench, Row

SECTIONS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "single": stepping.single,
    "batch": stepping.batch,
    "memory": stepping.memory,
    "expand": searching.expand,
    "calls": searching.calls,
    "solver": searching.solver,
    "frame": drawing.frame,
    "pixels": drawing.pixels,
    "training": training.training,
    "jax": jax_scan.jax_steps,
    "peers": peers.peers,
    "start": stepping.start,
}
