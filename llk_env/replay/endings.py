"""How a replay ended and why, in words; and at which step a reader should start."""

from typing import Any, Literal

from llk_env.core.types import EMPTY
from llk_env.core.wording import counted
from llk_env.planning.moves import legal_moves

Ending = Literal["cleared", "illegal", "mistake", "deal", "stopped", "shuffles", "undecided"]


def by_the_solver(replay: Any) -> Ending:
    """Says why a game was not cleared, leaving its illegal moves aside."""
    if replay.shuffles:
        return "stopped" if legal_moves(replay.last_board, replay.rules) else "shuffles"
    if (move := replay.proof.losing_move) is not None:
        return "mistake" if move else "deal"
    return "stopped" if replay.proof.last_won == len(replay.steps) else "undecided"


def outcome_of(replay: Any) -> str:
    left = counted(int((replay.last_board > EMPTY).sum()) // 2, "pair")
    if replay.cleared:
        return "Board cleared"
    if not replay.steps:
        return f"{left} to clear"
    if not legal_moves(replay.last_board, replay.rules):
        return f"Dead end, with {left} left"
    illegal = sum(step.is_illegal for step in replay.steps)
    after = f" after {counted(illegal, 'illegal move')}" if illegal else ""
    return f"Stopped{after}, with {left} left"


def verdict_of(replay: Any) -> str:
    if replay.cleared:
        moves = sum(step.number is not None for step in replay.steps)
        return f"The board is cleared in {counted(moves, 'move')}."
    if not replay.was_ended_by_illegal_moves:
        return _proved(replay)
    first, *others = (step.number for step in replay.steps if step.is_illegal)
    words = f"An illegal move ended this game: move {first}."
    if others:
        words = f"Illegal moves ended this game. The first was move {first}."
    if replay.ending == "illegal":
        return words
    return f"{words} It was lost even without that. {_proved(replay)}"


def mistake_in_words(replay: Any) -> str:
    if replay.hidden:
        return "In hindsight, this pair lost the game; the player could not see every tile."
    return "This pair lost the game."


def _proved(replay: Any) -> str:
    proof, ending = replay.proof, by_the_solver(replay)
    if ending == "deal":
        return "This board cannot be won, whatever is played."
    if replay.shuffles:
        return "This game had shuffles, so no one move is sure to have lost it."
    if ending == "mistake":
        move, pairs = proof.losing_move, replay.pairs_until(proof.losing_move)
        opening = "In hindsight, move" if replay.hidden else "Move"
        which = f"{move}" if pairs == move else f"{move}, which removed pair number {pairs},"
        return f"{opening} {which} lost the game: it could be won before that move, and not after."
    if not replay.steps:
        if ending == "stopped":
            return "This board can be won."
        return (
            "Unknown: within its budget, the solver found no win, and no proof that there is none."
        )
    if ending == "stopped":
        return "No move lost this game: the board could still be won when it stopped."
    won = {None: "never proved", 0: "last proved at the start"}.get(
        proof.last_won, f"last proved after move {proof.last_won}"
    )
    lost = proof.first_lost
    disproved = "never disproved" if lost is None else f"first disproved after move {lost}"
    return f"Undecided: the win was {won}, and {disproved}."


def opening_step(replay: Any) -> int:
    """Counts the steps before the position that best shows why the game was lost."""
    illegal = [place for place, step in enumerate(replay.steps) if step.is_illegal]
    if replay.ending in ("illegal", "stopped") and illegal:
        return illegal[0]
    return (replay.proof.last_won or 0) if replay.ending in ("mistake", "undecided") else 0
