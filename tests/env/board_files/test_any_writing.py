"""However a board is written, it reads as that board, or an error asks what is in doubt."""

import random
import re

import numpy as np
import pytest

from llk_env import read_board

pytestmark = pytest.mark.filterwarnings("ignore::llk_env.BoardFileNotice")
TRIALS = 500
ALPHABETS = [
    "1 2 3 4 5 6",
    "A B C D E F",
    "α β γ δ ε ζ",
    "ant bee cat dog elk horse",
    "🍎 🍌 🍇 🐱 ❤️ 👨‍👩‍👧",
    "🀄 🀅 🀆 🀇 🀈 🀉",
    "东 南 西 北 中 白",
    "苹果 香蕉 葡萄 西瓜 桃子 草莓",
]
HOLES = [".", "0", "-", "*", "·", "⬜", "□", "_", "x", "空", "None"]
HEADINGS = [
    "1 2 3 4 5 6",
    "A B C D E F",
    "一 二 三 四 五 六",
    "甲 乙 丙 丁 戊 己",
    "I II III IV V VI",
]
TITLES = ["My board", "Level 7", "连连看", "Уровень 3", "# saved by me"]
# Each language has a text before the rows, the form of a row, and a text after them.
LANGUAGES = [
    ("board = [", "[{}],", "]"),
    ("board = (", "({}),  # a row, [of tiles]", ")"),
    ("import numpy as np\n\nboard = np.array([", "[{}],", "], dtype=object)"),
    ("var board = new string[{rows},{cols}] {{", "{{{}}}, // a row", "}};"),
    ("/* my level */\nconst char *board[{rows}][{cols}] = {{", "{{{}}},", "}};"),
    ("val board = listOf(", "listOf({}),", ")"),
    ("", "{{{}}},", ""),
    ("", "[{}]", ""),
]


def as_table(cells, dice, is_headed):
    separators = [",", ";", "\t", " ", "，"]
    if is_headed:
        names, has_top, has_left = (
            dice.choice(HEADINGS).split(),
            *dice.choice([(1, 1), (1, 0), (0, 1)]),
        )
        top = [""] * has_left + names[: len(cells[0])]
        cells = [top] * has_top + [[names[at]] * has_left + row for at, row in enumerate(cells)]
    elif all(len(cell) == 1 for row in cells for cell in row):
        separators.append("")
    above = dice.choice([[], [], [dice.choice(TITLES)], [dice.choice(TITLES), ""]])
    return above + list(map(dice.choice(separators).join, cells))


def as_source_code(cells, dice):
    before, row, after = dice.choice(LANGUAGES)
    quote = dice.choice(["'{}'", '"{}"', "{}"])
    if dice.random() < 0.3:
        before, row, after = "board = [", '"{}",  # a row', "]"
        is_short = all(len(cell) == 1 for each in cells for cell in each)
        rows = [("" if is_short else " ").join(each) for each in cells]
    else:
        rows = [", ".join(map(quote.format, each)) for each in cells]
    lines = [before.format(rows=len(cells), cols=len(cells[0])), *map(row.format, rows)]
    return [*lines, after.format()]


def answered(path, lines, hole, holes, is_headed):
    """Reads the file as its writer would, who answers each question truly."""
    options = {}
    while True:
        path.write_text("\n".join(lines), "utf-8")
        try:
            return read_board(path, **options)
        except ValueError as error:
            is_about_hole = f"'{hole}=empty'" in str(error) or (
                "odd number" in str(error) and holes % 2
            )
            if is_about_hole and "marks" not in options:
                options["marks"] = {hole: "empty"}
            elif "--headings" in str(error) and "headings" not in options:
                options["headings"] = is_headed
            elif re.search("line 1.*title", str(error)) and lines[0] in TITLES:
                lines = lines[1:]
            else:
                raise


def test_a_board_reads_as_itself_once_the_questions_are_answered(tmp_path):
    dice, path = random.Random(0), tmp_path / "board.txt"
    for _ in range(TRIALS):
        rows, cols = dice.choice([(4, 4), (3, 5), (4, 5), (5, 5), (4, 6)])
        pairs = min(rows * cols // 2 - dice.choice([0, 1, 2]), 12)
        deck = [at % 6 + 1 for at in range(pairs)] * 2 + [0] * (rows * cols - 2 * pairs)
        board = np.reshape(dice.sample(deck, len(deck)), (rows, cols))
        labels = [dice.choice(HOLES), *dice.choice(ALPHABETS).split()]
        cells = [[labels[kind] for kind in row] for row in board]
        is_code, is_headed = dice.choice([(True, False), (False, True), (False, False)])
        lines = as_source_code(cells, dice) if is_code else as_table(cells, dice, is_headed)
        found = answered(path, lines, labels[0], deck.count(0), is_headed)
        assert found.shape == board.shape, lines
        assert np.array_equal(found == 0, board == 0), lines
        assert np.array_equal(*(each.reshape(-1, 1) == each.ravel() for each in (found, board))), (
            lines
        )
