"""The `llk` command."""

import argparse
import importlib
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import llk_env
from llk_env.toolkit import checks, extras

__all__ = ["main"]

_COMMANDS = "eval train solve play watch collect chats bench table curves boards"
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
    for name in _COMMANDS.split():
        module = importlib.import_module(f"llk_cli._commands.{name}")
        summary, _, examples = (module.__doc__ or "").partition("\n\n")
        command = commands.add_parser(
            name,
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
    print(f"llk: notice: {checks.printable(str(message))}", file=sys.stderr)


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
    except (ValueError, TypeError, OSError, extras.MissingExtraError) as error:
        if os.environ.get("LLK_TRACEBACK"):
            raise
        print(f"llk: error: {checks.printable(str(error))}", file=sys.stderr)
        return _MISTAKE
    return 0
