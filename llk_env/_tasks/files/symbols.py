"""Files of the user's own symbols."""

import os
import re

from llk_env._tasks.files.encoding import read_text


def symbols_in(path: str | os.PathLike[str], encoding: str | None = None) -> list[str]:
    """They are parted by spaces, commas, semicolons or lines, and a spreadsheet may quote them."""
    words = re.split(r"[\s,;，；、]+", read_text(path, encoding))
    unquoted = (re.sub(r'^"(.*)"$', r"\1", word).strip("\u200b\ufeff") for word in words)
    return [word for word in unquoted if word]
