"""Finds an installed font for a user's text, which may be in any script."""

import contextlib
import functools
from typing import Any


@functools.lru_cache(maxsize=1024)
def font_for(text: str) -> str | None:
    """Finds the file of a font that has every character, if there is one. It needs matplotlib."""
    codes = {ord(each) for each in text if not each.isspace()}
    for path in _font_files():
        if (font := _opened(path)) and all(map(font.get_char_index, codes)):
            return path
    return None


@functools.cache
def _font_files() -> list[str]:
    """Lists fonts, matplotlib's first and then sans-serif ones. Its cached list may be stale."""
    from matplotlib import font_manager

    def rank(path: str) -> tuple[bool, bool, str]:
        return "sans" not in path.lower(), "regular" not in path.lower(), path

    own = font_manager.findfont(font_manager.FontProperties(family=["DejaVu Sans"], weight="bold"))
    return [str(own), *sorted(font_manager.findSystemFonts(), key=rank)]


def _opened(path: str) -> Any:
    from matplotlib import font_manager

    with contextlib.suppress(OSError, RuntimeError):  # it is damaged, or holds only bitmaps
        font = font_manager.get_font(path)
        return font if font.scalable else None
    return None
