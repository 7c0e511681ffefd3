"""Prints the manual's tables of results anew: python tools/update_tables.py.

Each stands between a comment that holds its command, and `<!-- end -->`.
"""

import contextlib
import io
import re
import shlex
from pathlib import Path

from llk_cli import main

ROOT = Path(__file__).parents[1]
TABLE = re.compile(r"(<!-- llk (report .*?) -->\n).*?(?=<!-- end -->)", re.DOTALL)


def printed(table: re.Match[str]) -> str:
    with contextlib.chdir(ROOT), contextlib.redirect_stdout(io.StringIO()) as output:
        if main(shlex.split(table[2])):
            raise SystemExit(1)
    return table[1] + output.getvalue()


if __name__ == "__main__":
    for page in (ROOT / "docs").glob("*.md"):
        page.write_text(TABLE.sub(printed, page.read_text("utf-8")), "utf-8")
