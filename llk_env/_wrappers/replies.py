"""Reads a move from a language model's reply. Nothing in a reply is ever evaluated."""

import re
import unicodedata

from llk_env._core.types import Move

_MOST_NUMBERS = 2500  # the last of a reply; enough to look past a whole board printed after a move
_CONTEXT, _DIGITS = 40, 9

_ANSWER_BACKWARDS = re.compile(r"[>＞] ?rewsna ?[<＜]", re.IGNORECASE)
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


def cells_in(reply: str) -> Move | None:
    """The last two cells in the last <answer>, or in the whole reply if it has none."""
    if opening := _ANSWER_BACKWARDS.search(reply[::-1]):
        reply = _ANSWER_END.split(reply[len(reply) - opening.start() :], maxsplit=1)[0]
    text = unicodedata.normalize("NFKC", _around_last_numbers(reply))
    numbers: list[str] = []
    for match in _CELLS.finditer(_MARKUP.sub("", text).translate(_PLAIN_MARKS)):
        if match["run"]:
            numbers += _four_numbers(match["run"])
        else:
            numbers += [each for each in match.groups() if each][:: -1 if match["first_col"] else 1]
    if len(numbers) < 4:
        return None
    row_a, col_a, row_b, col_b = (int(each[: 2 * _DIGITS]) for each in numbers[-4:])
    return (row_a, col_a), (row_b, col_b)


def _four_numbers(run: str) -> list[str]:
    """Bare numbers are a move only if there are just four: in all, or on their last line."""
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
