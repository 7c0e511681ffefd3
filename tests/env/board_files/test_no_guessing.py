"""A line that may hold tiles is never dropped, and what may be no tile is never read as one."""

import contextlib
import random
import re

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
        (["cat cot dig dog", "ant bee bee ant"], "line 1 may be headings"),
        (["1 1 2 2", "3,3,4,4", "5,5,6,6"], "line 1"),
        (["AABB", "C C D D", "E E F F"], "line 1"),
        (["1 1 2 2", "[[3, 3, 4, 4],", "[5, 5, 6, 6]]"], "line 1 may hold tiles"),
        (["B,B,A,,", ",,#,,", "C,C,A,,"], "size line.*3x3"),
        ([",,", "B,B,A", ",,#", "C,C,A"], "size line.*3x3"),
        (["4x3", ",,", "B,B,A", ",,#", "C,C,A", ",,"], "which of the empty lines"),
        (["1 2", "2 1", "", "3 4", "4 3"], "a board by themselves"),
        (["int b[2][2] = {1, 2, 2, 1};"], "gives the size 2x2"),
        (["int b[1][3] = {{1, -1, 1}};"], "--minus-one"),
        *(
            ([row, "北 西 西 北", "白 中 中 白"], "ragged rows: line 1")
            for row in ("东 东 南", "东 东", "东 南")
        ),
        (["东东南", "北西西北", "白中中白"], "ragged rows: line 1"),
        (["中 中 发", "1万 2万 2万 1万", "3条 4条 4条 3条"], "ragged rows: line 1"),
        (["cat cat", "ant bee bee ant", "dog elk elk dog"], "ragged rows: line 1"),
        (["b = ['AB', 'BA',", "'BA', 'AB']"], "may be a row or a cell"),
        (["b = ['A  B',", "'B  A']"], "spaces in 'A  B' may be empty cells"),
        (["b = ['AABB', 'CC']"], "ragged rows"),
        (["b = [[1, 1], [2, 2]]", "print(b)"], "line 1: the array must hold one board"),
        (["b = [[[1, 1]], [[2, 2]]]"], "must hold one board"),
        (["b = [[1, 1],", "[2,, 2]]"], "line 2: .* out of place"),
        (["[1 2; 2 1]"], "out of place"),
        (["b = " + "[" * 5000], "cut off"),
        (["var b = new int[3,2] {{1, 2}, {2, 1}};"], "gives the size 3x2"),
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
        "board = [(1, 2), (2, 1)]",
        "((1, 2), (2, 1))",
        "(1, 2),\n(2, 1),",
        "{1, 2},\n{2, 1},",
        "# My level\nboard = [  # it's small\n  [1, 2],  # [top]\n  # [3, 3],\n  [2, 1]  #\n]",
        "[[1, 2], // top\n /* and\n then */ [2, 1]]",
        "int[,] b = new int[2,2] {{1, 2}, {2, 1}};",
        "new int[2,2] {{1, 2}, {2, 1}}",
        "int[][] b = {new int[] {1, 2}, new int[] {2, 1}};",
        "tensor([[1, 2],\n        [2, 1]], device='cuda:0', dtype=torch.int8)",
        "[[np.int64(1), np.int64(2)], [np.int64(2), np.int64(1)]]",
        'board = ["AB", "BA"]',
        'char b[2][3] = {\n  "AB",\n  "BA"\n};',
        "board = ['ant bee', 'bee ant']",
        "board = [\n  'ant', 'horse',\n  'horse', 'ant',\n]",
        "[Level 1]\n1;2\n2;1",
        "(a) (b)\n(b) (a)",
    ],
)
def test_an_array_from_a_program(read, text):
    assert read(text.split("\n")) == [[1, 2], [2, 1]]


def test_walls_and_blanks_in_an_array(read):
    for text in ("[[A, #, A], [#, B, B]]  # mine", "[[A # A] [# B B]]", "b = ['A#A', '#BB']"):
        assert read([text]) == [[1, -1, 1], [-1, 2, 2]]
    assert read(["b = [['', 'A', 'A'], ['', 'B', 'B']]"]) == [[0, 1, 1], [0, 2, 2]]


@pytest.mark.parametrize(
    ("tiles", "hole"),
    [
        ("🍎 🍌 🍇", "⬜"),
        ("🍎 🍌 🍇", "*"),
        ("🍎 🍌 🍇", "O"),
        ("🀇 🀈 🀉", "·"),
        ("🀇 🀈 🀉", "🀫"),
        ("东 南 西", "空"),
        ("苹果 香蕉 葡萄", "口"),
        ("▲ ● ■", "·"),
        ("A B C", "x"),
        ("东 南 西", "墙"),
        ("cat dog fox", "wall"),
        ("🍎 🍌 🍇", "🧱"),
    ],
)
def test_a_mark_is_doubtful_among_tiles_of_any_sort(read, tiles, hole):
    lines = [f"{tiles} {hole}", f"{hole} {tiles}"]
    with pytest.raises(ValueError, match=re.escape(f"--mark '{hole}=empty'")):
        read(lines)
    assert np.argwhere(np.equal(read(lines, marks={hole: "empty"}), 0)).tolist() == [[0, 3], [1, 0]]


@pytest.mark.parametrize("title", ["第一关", "第 1 关", "连连看"])
@pytest.mark.parametrize("gap", ["", " "])
def test_a_chinese_title_above_chinese_tiles(read, title, gap):
    rows = [gap.join("东南西北"), gap.join("北西南东")]
    assert read([title, *rows]) == read(rows)


def test_two_marks_do_not_hide_each_other(read):
    with pytest.raises(ValueError, match=r"--mark 'X=empty'.*the same for 'o'"):
        read(["1 2 X 1", "2 o 3 3", "4 X o 4"])


@pytest.mark.parametrize(
    "tiles",
    ["苹果 香蕉 梨 西瓜", "猫 狗 熊猫 兔", "あ い う 猫", "● ▲ ■ ★", "@ $ % ♥", "A B X O", "x o"],
)
def test_tiles_that_are_written_a_little_apart_are_no_marks(read, tiles):
    board = np.array(read([tiles, " ".join(reversed(tiles.split()))]))
    assert sorted(board[0]) == list(range(1, len(tiles.split()) + 1))


def test_a_label_that_fills_a_board_without_holes_is_doubtful(read):
    with pytest.raises(ValueError, match="--mark 'X=empty'"):
        read(["XAXX", "XBAX", "XXBX"])


def test_a_number_may_be_a_mark(read):
    assert read(["1 9 1"], marks={"9": "wall"}) == [[1, -1, 1]]


@pytest.mark.parametrize(
    "names", ["一二三四", "αβγδ", "甲乙丙丁", ["I", "II", "III", "IV"]], ids=str
)
def test_headings_show_by_their_place(read, names):
    rows = [name + line[1:] for name, line in zip(names, HEADED[1:], strict=True)]
    lines = [",".join(["", *names]), *rows]
    if names in ("一二三四", "αβγδ"):
        assert read(lines) == LETTERS
    else:
        with pytest.raises(ValueError, match="line 1 and the first column may be headings"):
            read(lines)
    assert read(lines, headings=True) == LETTERS
    assert np.shape(read(lines, headings=False)) == (5, 5)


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
