"""Keeps every command from writing over what it reads."""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

from llk_agents.stored_files import check_not_stored
from llk_cli.flags import label_and_source

_INPUTS = (
    "board boards config file folder folders layout old pictures plans policy runs symbols wrapper"
)
_OUTPUTS = "out csv html new plot plot_nodes plot_time record"
_STORED = (".gz", ".json", ".jsonl", ".safetensors")  # what runs and results are made of


def _given(options: argparse.Namespace, names: str) -> Iterator[tuple[str, Path]]:
    for name in names.split():
        value = getattr(options, name, None) or []
        for each in map(str, value if isinstance(value, list) else [value]):
            if name in ("policy", "runs"):
                each = label_and_source(each)[1]
            if name in ("policy", "wrapper") and not Path(each).exists():
                each = each.rpartition(":" if ".py:" in each else "@")[0] or each
            yield name, Path(each)


def _is_same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()


def refuse_lost_inputs(options: argparse.Namespace) -> None:
    outputs = [path for _, path in _given(options, _OUTPUTS) if not path.is_char_device()]
    for (name, source), output in itertools.product(_given(options, _INPUTS), outputs):
        is_part = output.is_file() and (name == "pictures" or output.suffix in _STORED)
        is_part = is_part and source.resolve() in output.resolve().parents
        if source.exists() and (is_part or _is_same(source, output)):
            raise ValueError(f"{output} is also an input, which this would destroy; choose another")
    folder = getattr(options, "out", None)
    for output in outputs:
        check_not_stored(output, None if output == folder else folder)
    for one, other in itertools.combinations(outputs, 2):
        if _is_same(one, other):
            raise ValueError(f"{one} is named for two results; choose another")
