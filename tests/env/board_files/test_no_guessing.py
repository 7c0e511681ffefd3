"""A line that may hold tiles is never dropped, and what may be no tile is never read as one."""

import contextlib
import random

import numpy as np
import pytest

from llk_env import Setup, read_board

pytestmark = pytest.mark.filterwarnings("ignore::llk_env.BoardFileNotice")
LETTERS = [[1, 2, 3, 4], [4, 3, 2, 1]] * 2
HEADED = [",1,2,3,4", "1,A,B,C,D", "2,D,C,B,A", "3,A,B,C,D", "4,D,C,B,A"]


@pytest.fixture
def read(tmp_path):
    def read(lines, **options):
        (tmp_path / "board.csv").write_text("\r\n".join(lines) + "\r\n", "utf-8-sig", newline="")
        return read_board(tmp_path / "board.csv", **options).tolist()

    return read


@pytest.mark.parametrize(
    "lines",
    [
        [",,,,", *HEADED],
        [*HEADED, ",,,,"],
        [f"{line},," for line in HEADED],
        [f",{line}" for line in HEADED],
        ["My board,,,,,", ",,,,,", *(f",{line}" for line in HEADED)],
        [*HEADED[1:], HEADED[0]],
        [f"{line},{line[0].strip(',')}" for line in (*HEADED, HEADED[0])],
        [f"{line} {line[0]}".replace(",", " ") for line in (*HEADED, HEADED[0])],
    ],
)
def test_headings_on_any_side_and_inside_padding_are_no_tiles(read, lines):
    assert read(lines) == LETTERS


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([". . cat . cot .", "ant bee dog elk fox gnu", "gnu fox elk dog bee ant"], "odd number"),
        (["cat cot dig dog", "ant bee bee ant"], "odd number"),
        (["1 1 2 2", "3,3,4,4", "5,5,6,6"], "line 1"),
        (["AABB", "C C D D", "E E F F"], "line 1"),
        (["1 1 2 2", "[[3, 3, 4, 4],", "[5, 5, 6, 6]]"], "line 1 may hold tiles"),
        (["B,B,A,,", ",,#,,", "C,C,A,,"], "size line.*3x3"),
        ([",,", "B,B,A", ",,#", "C,C,A"], "size line.*3x3"),
        (["4x3", ",,", "B,B,A", ",,#", "C,C,A", ",,"], "which of the empty lines"),
        (["1 2", "2 1", "", "3 4", "4 3"], "a board by themselves"),
        (["int b[2][2] = {1, 2, 2, 1};"], "gives the size 2x2"),
        (["int b[1][3] = {{1, -1, 1}};"], "--minus-one"),
        *(([f"1,{word},2", f"2,{word},1"], "--mark") for word in ("NA", "empty", "XX", "空")),
    ],
)
def test_what_the_file_cannot_settle_is_an_error(read, lines, message):
    with pytest.raises(ValueError, match=message):
        read(lines)


def test_padding_goes_unless_a_size_line_or_a_layout_keeps_it(read, tmp_path):
    assert read(["B,B,A,,", "#,#,#,,", "C,C,A,,"]) == [[2, 2, 1], [-1, -1, -1], [3, 3, 1]]
    assert read(["B,B,A,", ",,#,", "C,C,A,"]) == [[2, 2, 1], [0, 0, -1], [3, 3, 1]]
    assert read(["2x3", "A,A,,", "B,B,,"]) == [[1, 1, 0], [2, 2, 0]]
    assert read(["Puzzle,,", "2x3,,", "ant,,ant", "bee,,bee"]) == [[1, 0, 1], [2, 0, 2]]
    (tmp_path / "layout.csv").write_text(",,,\n,x,x,\n")
    assert Setup(layout=tmp_path / "layout.csv").deal([0]).tolist() == [[[0] * 4, [0, 1, 1, 0]]]


@pytest.mark.parametrize(
    "text",
    [
        "int b[2][2] = {{1, 2}, {2, 1}};",
        "static const int b[ROWS][COLS] =\n{\n  {1, 2},\n  {2, 1},\n};",
        "int[][] b = new int[][] {\n  {1, 2},\n  {2, 1}\n};",
        "char b[2][2] = {{'A', 'B'}, {'B', 'A'}};",
        "{{1, 2}, {2, 1}}",
        "int b[4] = {\n  1, 2,\n  2, 1\n};",
        "board = [[1, 2], [2, 1]]",
        "board = np.array([[1, 2], [2, 1]])",
    ],
)
def test_an_array_from_a_program(read, text):
    assert read(text.split("\n")) == [[1, 2], [2, 1]]


def test_a_picture_is_named_as_one(llk, tmp_path):
    (tmp_path / "shot.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    errors = llk("solve", tmp_path / "shot.png")[2]
    assert "reads no pictures" in errors
    assert "--encoding" not in errors


LABELS = [
    list("123456"),
    list("ABCDEF"),
    ["ant", "bee", "cat", "dog", "elk", "fox"],
    list("一万中二发条"),
]
TYPOS = ["9", "Z", "gnu", "白", "zz"]


def dressed(cells, dice):
    """The lines of a file, with some mix of a title, a size line, headings and padding."""
    rows, cols = len(cells), len(cells[0])
    separator = dice.choice([",", ";", "\t", " "])
    blank = dice.choice([".", "0", "" if separator != " " else "."])
    table = [[cell or blank for cell in row] for row in cells]
    has_left, has_top, has_bottom = (dice.random() < chance for chance in (0.3, 0.3, 0.1))
    if has_left:
        table = [[str(number), *row] for number, row in enumerate(table, 1)]
    heading = [""] * has_left + [str(number) for number in range(1, cols + 1)]
    table = [heading] * has_top + table + [heading] * has_bottom
    if separator != " ":
        top, bottom, left, right = (dice.choice([0, 0, 0, 1, 2]) for _ in range(4))
        table = [[""] * left + row + [""] * right for row in table]
        empty = [[""] * len(table[0])]
        table = empty * top + table + empty * bottom
    above = dice.choice([[], [], ["My board"], ["Level 7"], ["连连看"], [f"{rows}x{cols}"]])
    padding = separator * (len(table[0]) - 1) * (separator != " " and dice.random() < 0.5)
    return [line + padding for line in above] + [separator.join(row) for row in table]


def test_any_board_reads_as_itself_or_raises_and_a_spoilt_one_raises(read):
    dice, questions = random.Random(0), 0
    for _ in range(TRIALS := 600):
        rows, cols, labels = dice.randint(3, 5), dice.randint(3, 6), dice.choice(LABELS)
        pairs = rows * cols // 2 - dice.choice([0, 0, 2])
        deck = [dice.randrange(1, 7) for _ in range(pairs)] * 2 + [0] * (rows * cols - 2 * pairs)
        board = np.reshape(dice.sample(deck, len(deck)), (rows, cols))
        if not all(edge.any() for edge in (board[0], board[-1], board.T[0], board.T[-1])):
            continue  # an outer line of empty fields is padding
        cells = [[labels[kind - 1] if kind else "" for kind in row] for row in board]
        lines = dressed(cells, dice)
        try:
            found = np.array(read(lines))
        except ValueError:
            questions += 1
        else:
            assert found.shape == board.shape, lines
            same_kind = [(each.ravel()[:, None] == each.ravel()) for each in (found, board)]
            assert np.array_equal(*same_kind), lines
            assert np.array_equal(found == 0, board == 0), lines
        cells[dice.choice([0, 0, -1, 1])][dice.randrange(cols)] = dice.choice(TYPOS)
        lines = dressed(cells, dice)
        with contextlib.suppress(ValueError):
            pytest.fail(f"{lines} was read as {read(lines)}")
    assert questions < TRIALS / 5
