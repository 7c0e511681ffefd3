"""Speed and memory, each beside `CartPole-v1` measured in the same run."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

from llk_cli.benchmarks import drawing, jax_scan, labelling, peers, searching, stepping, training
from llk_cli.benchmarks.timing import Bench, Row
from llk_env.core import extras


class Section(NamedTuple):
    rows: Callable[[Bench], Iterator[Row]]
    extra: str | None = None  # that it needs
    one_core: bool = False  # for libraries that would take all


SECTIONS = {
    "single": Section(stepping.single),
    "batch": Section(stepping.batch),
    "weighted": Section(stepping.weighted),
    "memory": Section(stepping.memory),
    "expand": Section(searching.expand),
    "calls": Section(searching.calls),
    "verdicts": Section(searching.verdicts),
    "solver": Section(searching.solver),
    "labels": Section(labelling.labels),
    "frame": Section(drawing.frame, "render"),
    "pixels": Section(drawing.pixels, "render"),
    "training": Section(training.training, "train", one_core=True),
    "jax": Section(jax_scan.jax_steps, "jax", one_core=True),
    "peers": Section(peers.peers, one_core=True),
    "start": Section(stepping.start),
}


def rows_of(name: str, bench: Bench) -> Iterator[Row]:
    section = SECTIONS[name]
    try:
        if section.extra:
            extras.require(section.extra, "this part")
    except extras.MissingExtraError as error:
        yield {"skipped": str(error)}
        return
    if section.one_core:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            yield from pool.submit(_on_one_core, section, bench).result()
    else:
        yield from section.rows(bench)


def _on_one_core(section: Section, bench: Bench) -> list[Row]:
    """Runs a section on one core, in a new process in which no library has counted the cores."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    return list(section.rows(bench))
