"""Progress bars: on standard error, and only when that is a terminal."""

from typing import Any

from tqdm import tqdm


def progress_bar(total: float | None, label: str, wanted: bool, **style: Any) -> Any:
    return tqdm(total=total, desc=label, disable=None if wanted else True, leave=False, **style)
