"""Finds the files that a command reads and writes, so that it writes over none that it reads."""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

from llk_agents.runs.zips import zip_named
from llk_cli.flags import label_and_source
from llk_env.core.targets import check_is_no_input, check_is_not_stored, is_same_file

_INPUTS = "board boards config file folder folders layout old plans policy runs symbols wrapper"
_OUTPUTS = "out csv html new plot plot_nodes plot_time record"


def _given(options: argparse.Namespace, names: str) -> Iterator[Path]:
    for name in names.split():
        value = getattr(options, name, None) or []
        for each in map(str, value if isinstance(value, list) else [value]):
            if name in ("policy", "runs"):
                each = label_and_source(each)[1]
            if name == "policy" and (
                found := zip_named(each) or zip_named(each.rpartition("@")[0])
            ):
                each = found
            if name in ("policy", "wrapper") and not Path(each).exists():
                each = each.rpartition(":" if ".py:" in each else "@")[0] or each
            yield Path(each)


def refuse_lost_inputs(options: argparse.Namespace) -> None:
    outputs = [path for path in _given(options, _OUTPUTS) if not path.is_char_device()]
    folder = getattr(options, "out", None)
    for output in outputs:
        check_is_no_input(output, _given(options, _INPUTS), getattr(options, "pictures", None))
        check_is_not_stored(output, None if output == folder else folder)
    for one, other in itertools.combinations(outputs, 2):
        if is_same_file(one, other):
            raise ValueError(f"{one} is named for two results; choose another")
