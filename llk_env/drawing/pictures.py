"""Says which of the user's pictures stands for which kind."""

from collections.abc import Mapping
from pathlib import PurePath

from llk_env.board_files.labels import Label, meaning


def pictures_by_kind(
    pictures: Mapping[str, bytes] | None, labels: Mapping[int, str] | None
) -> dict[int, tuple[str, bytes]]:
    """Gives each kind the name and the contents of its picture.

    A picture that is named after a label goes with that label, and then no picture stands in for
    another. If none is so named, they stand for kinds 1, 2, ... in their order.
    """
    files = list((pictures or {}).items())
    exact = {meaning(PurePath(name).stem): (name, data) for name, data in files}
    folded = {_folded(stem): file for stem, file in exact.items()}
    own = {kind: meaning(label) for kind, label in (labels or {}).items()}
    named = {}
    for kind, label in own.items():
        # Case is ignored, unless it is all that tells two labels apart.
        is_unique = all(each == label or _folded(each) != _folded(label) for each in own.values())
        if file := exact.get(label) or (folded.get(_folded(label)) if is_unique else None):
            named[kind] = file
    return named or dict(enumerate(files, 1))


def _folded(label: Label) -> Label:
    return label.casefold() if isinstance(label, str) else label
