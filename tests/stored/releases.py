"""The stored releases, and what each expects."""

import json
from pathlib import Path

import pytest

ONE, TWO, THREE, FOUR, FIVE = (Path(__file__).parent / f"release-{each}" for each in range(1, 6))
EXPECTED = {
    folder: json.loads(
        (folder / ("results.json" if folder < THREE else "expected.json")).read_text()
    )
    for folder in (ONE, TWO, THREE, FOUR, FIVE)
}


NETWORKS = ("ppo", "raw", "distilled")


def each_of(part, *folders, only=bool):
    """Parametrises a test over one part of what the releases expect."""
    cases = [
        (folder, *case)
        for folder in folders or EXPECTED
        for case in EXPECTED[folder].get(part, {}).items()
        if only(case[0])
    ]
    names = [f"{folder.name} {name}" for folder, name, _ in cases]
    return pytest.mark.parametrize(("folder", "name", "expected"), cases, ids=names)
