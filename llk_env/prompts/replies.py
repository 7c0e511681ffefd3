"""Reads a move from a language model's reply. Nothing in a reply is ever evaluated."""

import re
import unicodedata

from llk_env.core.types import Move

_MOST_NUMBERS = 2500  # the last of a reply; enough to look past a whole board printed after a move
_CONTEXT, _DIGITS = 40, 9
_LONGEST_BARE_ANSWER = 200

_ANSWER = re.compile(r"[<＜] ?answer ?[>＞]", re.IGNORECASE)
_THINK, _THINK_END = re.compile("<think>", re.IGNORECASE), re.compile("</think>", re.IGNORECASE)
_CLOSED = re.compile(r"(.*?)[<＜] ?[/／] ?answer ?[>＞](.*)", re.IGNORECASE | re.DOTALL)
_ANSWER_END = re.compile(r"[<＜] ?[/／] ?answer", re.IGNORECASE)
_MARKUP = re.compile(r"\\(?:left|right|text|mathbf|boxed|[,; ])|[*_`$\\\"']")
_PLAIN_MARKS = str.maketrans("【】、−–→{}", "[],-->  ")

_NUMBER = r"(?:(?<![\d)\]])-)?\d+"  # between two digits, a hyphen parts them
_ROW, _COL = r"(?:\brow|\br|行)\s*[:=]?\s*", r"(?:column|col\.?|c|列)\s*[:=]?\s*"
_JOINT = r"(?:[\s,;&>-]|\b(?:and|to|with)\b|[和与]){1,8}?"
_CELLS = re.compile(
    rf"[(\[]\s*(?P<row>{_NUMBER})\s*[,;\s]\s*(?P<col>{_NUMBER})\s*[)\]]"
    rf"|\[(?P<row_index>{_NUMBER})\]\[(?P<col_index>{_NUMBER})\]"
    rf"|{_ROW}(?P<named_row>{_NUMBER})[\s,;]*{_COL}(?P<named_col>{_NUMBER})"
    rf"|\b{_COL}(?P<first_col>{_NUMBER})[\s,;]*{_ROW}(?P<then_row>{_NUMBER})"
    rf"|(?P<chinese_row>\d+)\s*行[\s,第]*(?P<chinese_col>\d+)\s*列"
    rf"|(?<![\d.])(?P<run>{_NUMBER}(?:{_JOINT}{_NUMBER})+)(?!\.?\d)",
    re.IGNORECASE,
)


def lenient_cells_in(reply: str) -> Move | None:
    """The last two cells in the last <answer>, or in the whole reply if it has none."""
    _, *answers = _ANSWER.split(reply)
    if not answers:
        return _last_cells(reply)
    content, *closed = _ANSWER_END.split(answers[-1], maxsplit=1)
    if (cells := _last_cells(content)) or closed:
        return cells
    earlier = (_ANSWER_END.split(each, maxsplit=1) for each in reversed(answers))  # a stray tag
    return next((_last_cells(each[0]) for each in earlier if len(each) > 1), None)


def cells_in(reply: str, thinking: bool = False) -> Move | None:
    """Reads the answer that ends a reply: the last <answer>, or just two cells. Never thinking.

    With `thinking`, the prompt has opened <think>, so the reply must close it.
    """
    *thoughts, spoken = _THINK_END.split(reply)
    if (thinking and not thoughts) or _THINK.search(spoken):
        return None
    *before, answer = _ANSWER.split(spoken)
    if not before:
        return _two_cells(answer) if _is_only_cells(answer) else None
    closed = _CLOSED.fullmatch(answer)
    return _two_cells(closed[1]) if closed and _is_punctuation(closed[2]) else None


def _two_cells(text: str) -> Move | None:
    return _last_cells(text) if len(re.findall(r"\d+", text)) == 4 else None


def _is_only_cells(text: str) -> bool:
    if len(text.strip()) > _LONGEST_BARE_ANSWER:
        return False
    return _is_punctuation(re.sub(_JOINT, "", _CELLS.sub(" ", _plain(text)).replace("第", "")))


def _is_punctuation(text: str) -> bool:
    marks = set(text) - set("`$")  # which close Markdown's code and formulas
    return all(mark.isspace() or unicodedata.category(mark)[0] == "P" for mark in marks)


def _plain(text: str) -> str:
    return _MARKUP.sub("", unicodedata.normalize("NFKC", text)).translate(_PLAIN_MARKS)


def _last_cells(reply: str) -> Move | None:
    numbers: list[str] = []
    for match in _CELLS.finditer(_plain(_around_last_numbers(reply))):
        if match["run"]:
            numbers += _four_numbers(match["run"])
        else:
            numbers += [each for each in match.groups() if each][:: -1 if match["first_col"] else 1]
    if len(numbers) < 4:
        return None
    row_a, col_a, row_b, col_b = (int(each[: 2 * _DIGITS]) for each in numbers[-4:])
    return (row_a, col_a), (row_b, col_b)


def _four_numbers(run: str) -> list[str]:
    """Finds bare numbers that are a move: just four in all, or just four on their last line."""
    for part in (run, run.rpartition("\n")[2]):
        if len(numbers := re.findall(_NUMBER, part)) == 4:
            return numbers
    return []


def _around_last_numbers(reply: str) -> str:
    """The reply with long stretches between numbers cut short, which bounds the work on it."""
    pieces = re.split(r"(\d+)", reply[::-1], maxsplit=_MOST_NUMBERS)
    pieces[1::2] = [digits[-_DIGITS:] for digits in pieces[1::2]]
    pieces[::2] = [
        gap if len(gap) <= 2 * _CONTEXT else f"{gap[:_CONTEXT]}|{gap[-_CONTEXT:]}"
        for gap in pieces[::2]
    ]
    if len(pieces) > 2 * _MOST_NUMBERS:
        pieces[-1] = pieces[-1][:_CONTEXT]
    return "".join(pieces)[::-1]
