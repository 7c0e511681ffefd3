"""Words that messages and pages share."""


def counted(count: int, noun: str) -> str:
    """Writes a count with its noun, as in "1 move" and "1,200 moves"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
