"""The `llk` command."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import llk_env
from llk_cli import _bench, _boards, _collect, _curves, _eval, _play, _solve, _table, _train, _watch
from llk_env._extras import MissingExtraError

__all__ = ["main"]

_COMMANDS = (_eval, _train, _solve, _play, _watch, _collect, _bench, _table, _curves, _boards)
_MISTAKE, _INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(_MISTAKE, f"{self.prog}: error: {message}\nSee '{self.prog} --help'.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="llk",
        description="LianLianKan for reinforcement learning.",
        epilog="example: llk eval --policy random --policy greedy",
    )
    parser.add_argument("--version", action="version", version=f"llk {llk_env.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in _COMMANDS:
        summary, _, examples = (module.__doc__ or "").partition("\n\n")
        command = commands.add_parser(
            module.__name__.rpartition("._")[2],
            help=summary,
            description=summary,
            epilog=examples,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # or a new flag could break a script that shortened an old one
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _show_notice(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"llk: notice: {message}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit status."""
    options = _parser().parse_args(argv)
    for stream in (sys.stdin, sys.stdout):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(
                errors="backslashreplace"
            )  # a terminal may not speak a file's labels
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_notice
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt as stop:
        print(f"\nllk: interrupted{f'; {stop}' if stop.args else ''}", file=sys.stderr)
        return _INTERRUPTED
    except (ValueError, TypeError, OSError, MissingExtraError) as error:
        if os.environ.get("LLK_TRACEBACK"):
            raise
        print(f"llk: error: {error}", file=sys.stderr)
        return _MISTAKE
    return 0
