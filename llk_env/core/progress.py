"""Progress bars: on standard error, and only when that is a terminal."""

from typing import Any


def progress_bar(total: float | None, label: str, wanted: bool, **style: Any) -> Any:
    from tqdm import tqdm  # not at the top, as that would delay the first step of every game

    return tqdm(total=total, desc=label, disable=None if wanted else True, leave=False, **style)
