"""A game's rules in one line, so that a reader can tell why a pair is not legal."""

from llk_env.core.rules import Rules
from llk_env.core.wording import counted


def rules_in_words(rules: Rules, shuffles: int, hidden: bool) -> str:
    parts = [
        f"gravity {rules.gravity}" if rules.moves_tiles else "no gravity",
        f"a path has at most {counted(rules.max_turns, 'turn')}",
        f"it may {'' if rules.border else 'not '}use the border around the board",
        counted(shuffles, "shuffle") if shuffles else "no shuffles",
    ]
    return f"Rules: {'; '.join([*parts, 'hidden tiles'] if hidden else parts)}."
