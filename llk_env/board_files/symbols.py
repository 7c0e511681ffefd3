"""Files of the user's own symbols."""

import os
import re

from llk_env.core.reading import read_text


def symbols_in(path: str | os.PathLike[str], encoding: str | None = None) -> list[str]:
    """They are parted by spaces, commas, semicolons or lines, and a spreadsheet may quote them."""
    words = read_text(path, encoding).replace(",", " ").split()
    # A mark that stands alone is a symbol itself.
    parts = (part for word in words for part in (re.split("[;；，、]", word) if word[1:] else word))
    return [re.sub(r'^"(.+)"$', r"\1", part) for part in parts if part]
