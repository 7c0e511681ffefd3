"""The `llk` command."""

import argparse
import contextlib
import importlib
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import llk_env
from llk_cli.paths import refuse_lost_inputs
from llk_env.core import checks, extras

__all__ = ["main"]

_COMMANDS = {
    "evaluate policies": ("eval", "moves", "report", "verify"),
    "train": ("train", "curves"),
    "look at games": ("watch", "play", "solve", "levels"),
    "make data to learn from": ("label", "collect", "chats", "puzzles"),
    "prepare a container or a cluster": ("warm",),
    "seldom needed": ("bench", "boards", "migrate"),
}
_MISTAKE, _INTERRUPTED, _TERMINATED = 2, 130, 143


class _Terminated(BaseException):
    pass


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(_MISTAKE, f"{self.prog}: error: {message}\nSee '{self.prog} --help'.\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="llk",
        description="LianLianKan for reinforcement learning.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"llk {llk_env.__version__}")
    commands = parser.add_subparsers(
        metavar="COMMAND", required=True, prog="llk", help="one of those below"
    )
    lines = []
    for job, names in _COMMANDS.items():
        lines.append(f"{job}:")
        for name in names:
            module = importlib.import_module(f"llk_cli.commands.{name}")
            summary, _, examples = (module.__doc__ or "").partition("\n\n")
            command = commands.add_parser(
                name,
                usage=f"llk {name} {module.USAGE}",
                description=summary,
                epilog=examples,
                formatter_class=argparse.RawDescriptionHelpFormatter,
                allow_abbrev=False,  # or a new flag could break a script that shortened an old one
            )
            module.add_arguments(command)
            command.set_defaults(run=module.run)
            lines.append(f"  {name:<10}{summary}")
        lines.append("")
    parser.epilog = "\n".join(
        ["example:", "  llk eval --policy random --policy greedy", "", *lines]
    )
    return parser


def _show_notice(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"llk: notice: {checks.printable(str(message))}", file=sys.stderr)


@contextlib.contextmanager
def _ending_tidily() -> Iterator[None]:
    """Lets SIGTERM unwind the stack, so that half-written files are removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: Any) -> NoReturn:
        raise _Terminated

    before = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit status."""
    options = _parser().parse_args(argv)
    for stream in (sys.stdin, sys.stdout):
        if hasattr(stream, "reconfigure"):  # a terminal may not speak a file's labels
            stream.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(), _ending_tidily():
            warnings.showwarning = _show_notice
            refuse_lost_inputs(options)
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except _Terminated:
        return _TERMINATED
    except KeyboardInterrupt as stop:
        print(f"\nllk: interrupted{f'; {stop}' if stop.args else ''}", file=sys.stderr)
        return _INTERRUPTED
    except (ValueError, TypeError, OSError, MemoryError, extras.MissingExtraError) as error:
        if os.environ.get("LLK_TRACEBACK"):
            raise
        cause = checks.printable(str(error) or type(error).__name__)
        print(f"llk: error: {cause}", file=sys.stderr)
        return _MISTAKE
    return 0
