import io
import json
import warnings

import numpy as np
import pytest

from llk_env import BoardFileNotice, LianLianKanEnv, read_board

BOARD = np.array([[1, 2, 0, 3], [3, 4, 4, 0], [2, 0, 0, 1]])
NUMBERS, LETTERS, WORDS = "01234", ".ABCD", [".", "ant", "bee", "cat", "dog"]
EMOJI, CHINESE = [".", "❤️", "🍎", "🐱", "👨‍👩‍👧"], ".万中发条"


def typed(separator, labels=NUMBERS, end=""):
    return "".join(separator.join(labels[kind] for kind in row) + end + "\n" for row in BOARD)


def npy(array):
    data = io.BytesIO()
    np.save(data, array)
    return data.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "board.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_board(path, **options)

    return read


@pytest.mark.filterwarnings("ignore::llk_env.BoardFileNotice")
@pytest.mark.parametrize("separator", [" ", "   ", ",", ", ", ";", "\t", "，", ""])
@pytest.mark.parametrize("labels", [NUMBERS, LETTERS, WORDS, EMOJI, CHINESE], ids=str)
@pytest.mark.parametrize(
    "above",
    [
        "",
        "\n\n",
        "3 4\n",
        "4,3\n",
        "3x4\n\n",
        "My board\n",
        "Level 1\n4 3\n",
        "连连看\n",
        "# saved, by me\n\n",
    ],
)
def test_every_way_of_typing_a_board(read, separator, labels, above):
    if separator or labels is not WORDS:
        assert read(above + typed(separator, labels)).tolist() == BOARD.tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "content",
    [
        typed(",", ["", "01", "2.0", "+3", "4"]),
        typed("\t", ["", "1", "2", "3", "4"]),
        typed(";", ["0", "1,0", "2,0", "3,0", "4,0"]),
        typed(",", ['""', '"a, x"', '"b b b x"', '"c"', '"d"']).replace("b b b", "bb"),
        typed(" ", [f"{kind:.18e}" for kind in range(5)]),
        typed(" ", "０１２３４"),
        typed(" ", end="\t"),
        typed(" ").replace("2 0", "2\t0"),
        typed(",").replace("\n", "\r\n").encode("utf-8-sig"),
        typed(",").replace("\n", "\r"),
        typed("\t").encode("utf-16"),
        ("\ufeff" + typed(",")).encode("utf-16-be"),
        json.dumps(BOARD.tolist(), indent=2),
        json.dumps({"name": "x", "board": [[WORDS[kind] for kind in row] for row in BOARD]}),
        json.dumps(typed("", LETTERS).split()),
        "```csv\n" + typed(",") + "```\n",
        "3,4,,\n,,,\n" + typed(",") + ",,,\n",
        str(BOARD),
        repr(BOARD.astype(np.int8)),
        np.array2string(BOARD.astype(float), max_line_width=9),
        npy(BOARD),
        npy(np.asfortranarray(BOARD, float)),
    ],
)
def test_every_way_of_saving_a_board(read, content):
    assert read(content).tolist() == BOARD.tolist()


def test_a_trailing_separator(read):
    with pytest.warns(BoardFileNotice, match="left out as padding"):
        assert read(typed(",", end=",")).shape == (3, 4)
    with warnings.catch_warnings(action="error"):
        assert read("3,4\n" + typed(",", end=",")).shape == (3, 4)
        assert read("5,3\n" + typed(",", end=",")).shape == (3, 5)


def test_a_spreadsheets_title_and_blank_row(read):
    with pytest.warns(BoardFileNotice, match="skipped"):
        assert read("Board 1,,,\n,,,\n" + typed(",")).tolist() == BOARD.tolist()


@pytest.mark.filterwarnings("ignore::llk_env.BoardFileNotice")
def test_a_first_row_that_could_be_a_size_line(read):
    assert read("3 2\n1 1\n2 2\n3 3\n").shape == (3, 2)
    assert read("3 2\n1 1\n2 0\n3 0\n").shape == (4, 2)
    assert read("2x2\n1 1\n2 2\n").shape == (2, 2)


@pytest.mark.filterwarnings("ignore:.*it is JSON")
def test_walls_and_minus_one(read):
    assert read("# 7 7\n# # #\n").tolist() == [[-1, 7, 7], [-1, -1, -1]]
    assert read("-1 7 7", minus_one="empty").tolist() == [[0, 7, 7]]
    assert (
        read("-1 7 7", minus_one="wall").tolist() == read("[[-1, 7, 7]]").tolist() == [[-1, 7, 7]]
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "if it is text"),
        ("Bär Bär Löwe Löwe".encode("cp1252"), "--encoding gbk"),
        (typed(",", CHINESE).encode("gbk"), "--encoding gbk"),
        (typed(",").encode("utf-16-be"), "--encoding gbk"),
        ("0,1,2\n1,7,7\n2,8,8\n", "may be headings, or tiles"),
        (b"1 1\n" * 300_000, "1 MiB"),
        ("1 1\n" * 61, "60"),
        ("1 1 2 2\n3 3 4\n4 5 5 0\n", "line 2 has 3"),
        ("1 1 0\n2 2 3 3\n4 4 5 5\n", "line 1 has 3"),
        ("A A X\nB B C C\nD D E E\n", "line 1 has 3"),
        ("AAX\nBBCC\nDDEE\n", "line 1 has 3"),
        ("1 1 y 0\n2 2 3 3\n", "'y' has 1 .line 1"),
        ("1 1\n2 3\n", "odd.*line 2"),
        ("Cat cat\ndog dog\n", "'cat' .line 1. may be a typo of 'Cat'"),
        ("cat cat\nCat Cat\n", "'Cat' .line 2. may be a typo"),
        ("cta cat dog dog\nbee bee ant ant\n", "typo of 'cat'"),
        ("1 1\n-1 -1\n", "line 2.*--minus-one"),
        ("[[ 1  1]\n [-1 -1]]", "line 2.*--minus-one"),
        ("1|1\n2|2\n", "seems to part"),
        ("| 1 | 1 |\n| 2 | 2 |\n", "seems to part"),
        ("1.5 1.5", "whole"),
        ("1 1 ? ?", "--mark '\\?=empty'"),
        ("2 2\n1 1\n3 3\n", "line 1 may be a size line"),
        ("9 9\n1 1 2 2\n", "line 1 gives the size"),
        ("1,1,0\n2 2,0,0\n2 2,0,0\n", "line 2 mixes"),
        (str(np.ones((32, 32), int)), "left cells out"),
        ("[[1, 1],\n [2, 2]", "cut off"),
        ('{"board": [[1, 1]', "invalid JSON"),
        ('[["\\u001b[2J", "\\u001b[2J"]]', "control character"),
        ("[[[1, 1]], [[2, 2]]]", "2 boards"),
        ("[" * 100_000, "nested"),
        (npy(BOARD)[:-8], "cut short"),
        (npy(np.array([[{}]])), "numbers or text"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nothing\.csv: no such file"):
        read_board(tmp_path / "nothing.csv")


def test_boards_and_layouts_from_files(tmp_path):
    stack = np.stack([BOARD, BOARD[::-1]])
    np.save(tmp_path / "two.npy", stack)
    (tmp_path / "two.json").write_text(json.dumps(stack.tolist()))
    for name in ("two.npy", "two.json"):
        env = LianLianKanEnv(boards=tmp_path / name)
        assert np.array_equal(env.reset(options={"board_index": 1})[0], stack[1])
    (tmp_path / "large.txt").write_text("500 500 900 900")
    assert LianLianKanEnv(boards=str(tmp_path / "large.txt")).reset()[0].tolist() == [[1, 1, 2, 2]]
    (tmp_path / "shape.txt").write_text("xx#\n.xx\n")
    board, _ = LianLianKanEnv(layout=tmp_path / "shape.txt").reset()
    assert board.tolist() == [[1, 1, -1], [0, 1, 1]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "content",
    [
        "[\n01, 02, 03, 04,\n02, 01, 03, 04\n]\n",
        "[\n1, 2, 3, 4,\n2, 1, 3, 4\n]\n",
        "01, 02, 03, 04,\n02, 01, 03, 04\n",
        "[1 2 3 4\n 2 1 3 4];",
    ],
)
def test_a_lists_lines_are_its_rows(read, content):
    assert read(content).tolist() == [[1, 2, 3, 4], [2, 1, 3, 4]]


def test_a_lone_hyphen_is_empty(read):
    assert read("1 - 1\n- 2 2").tolist() == read("1-1\n-22").tolist() == [[1, 0, 1], [0, 2, 2]]


def test_zero_may_be_a_kind(read):
    marks = np.random.default_rng(0).permutation(list("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ" * 4))
    level = "\n".join(map("".join, marks.reshape(8, 18)))
    for content in (level, level.replace("7", "."), "0,1,2\n2,1,0"):
        with pytest.warns(BoardFileNotice, match="--zero kind"):
            doubtful = read(content)
        with warnings.catch_warnings(action="error"):
            assert np.array_equal(read(content, zero="empty"), doubtful)
            assert (read(content, zero="kind") > 0).sum() == (doubtful > 0).sum() + content.count(
                "0"
            )


def test_a_named_encoding(read):
    assert read("龍 鳳\r\n鳳 龍".encode("big5"), encoding="big5").tolist() == [[2, 1], [1, 2]]
    for name in ("ascii", "nothing"):
        with pytest.raises(ValueError, match=f"cannot be read as {name}"):
            read("龍 龍", encoding=name)


def test_json_in_a_text_file_says_how_it_read_minus_one(tmp_path):
    (tmp_path / "a.txt").write_text("[[1, -1, 1]]")
    with pytest.warns(BoardFileNotice, match="--minus-one"):
        assert read_board(tmp_path / "a.txt").tolist() == [[1, -1, 1]]


def test_a_comment_in_a_json_object_is_named(read):
    with pytest.raises(ValueError, match="line 2: invalid JSON"):
        read('{"board": [[1, -1, 1],\n [2, 0, 2]]} // mine')


@pytest.mark.filterwarnings("ignore::llk_env.BoardFileNotice")
@pytest.mark.parametrize("labels", [NUMBERS, LETTERS, WORDS], ids=str)
@pytest.mark.parametrize(
    "rows", [None, "012", "123", "321", "ABC", ["row 1", "row 2", "row 3"]], ids=str
)
@pytest.mark.parametrize(
    "columns", [None, "0123", "1234", "ABCD", ["V1", "V2", "V3", "V4"]], ids=str
)
def test_row_and_column_numbers_are_no_tiles(read, labels, rows, columns):
    lines = typed(",", labels).splitlines()
    if rows:
        lines = [f"{name},{line}" for name, line in zip(rows, lines, strict=True)]
    if columns:
        lines.insert(0, ("," if rows else "") + ",".join(columns))
    assert read("\n".join(lines)).tolist() == BOARD.tolist()


@pytest.mark.filterwarnings("ignore::llk_env.BoardFileNotice")
def test_headings_that_would_pair_up_as_tiles(read):
    board = [[1, 2, 3, 4], [4, 3, 2, 1]] * 2
    lines = [f"{number},{','.join(map(str, row))}" for number, row in enumerate(board, 1)]
    assert read(",1,2,3,4\n" + "\n".join(lines)).tolist() == board
    assert read("   1  2  3  4\n" + "\n".join(lines).replace(",", "  ")).tolist() == board
    assert read("\n".join(",".join(map(str, row)) for row in board)).tolist() == board
    either = "0,1,2\n1,7,7\n2,8,8\n"
    assert [read(either, headings=each).shape for each in (True, False)] == [(2, 2), (3, 3)]


@pytest.mark.parametrize("mark", ["*", "+", "□", "@@", "·", "x"])
def test_a_mark_among_kinds_needs_its_meaning(read, mark):
    content = f"7 {mark}\n{mark} 7\n"
    with pytest.raises(ValueError, match="may be an empty cell, a wall or a kind"):
        read(content)
    values = [read(content, marks={mark: each})[0, 1] for each in ("empty", "wall", "kind")]
    assert values == [0, -1, 1]
    assert read("* +\n+ *\n").tolist() == [[1, 2], [2, 1]]
