"""Loads the user's own code, named as `package.module:name` or `file.py:name`."""

import contextlib
import hashlib
import importlib.util
import os
import pkgutil
import runpy
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any


def look_for_modules_in(folder: Path) -> None:
    """Lets imports find a folder's modules. Unlike `python`, a command does not look there."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


class UserCode:
    """A name in a module or in a file, which it can load.

    A file sees the modules beside it, as when Python runs it, and no other file's.
    So two files may each have their own `helpers.py`, and a changed one is read anew.
    """

    def __init__(self, text: str) -> None:
        self._source, _, self.attribute = text.rpartition(":")
        if "@" in self.attribute:
            raise ValueError(
                "@N goes with search, solver, rollout, a run or a zip; for your own rating, "
                "use SearchPolicy"
            )
        self._file = Path(self._source).resolve() if self._source.endswith(".py") else None
        # The modules that it has imported from its own folder.
        self._modules: dict[str, ModuleType] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_modules": {}}

    def load(self) -> Any:
        look_for_modules_in(self._file.parent if self._file else Path.cwd())
        if not self._file:
            return pkgutil.resolve_name(f"{self._source}:{self.attribute}")
        if not self._file.is_file():
            raise FileNotFoundError(f"there is no file {self._source}")
        name = f"_llk_policy_{hashlib.sha256(os.fsencode(self._file)).hexdigest()[:12]}"
        self._modules = {name: (module := ModuleType(name))}  # so that its classes can be pickled
        importlib.invalidate_caches()
        with self.imports():
            vars(module).update(runpy.run_path(str(self._file), run_name=name))
            return pkgutil.resolve_name(f"{name}:{self.attribute}")

    def sha256(self) -> str | None:
        """A checksum of the file that holds the code, if that file can be found."""
        with contextlib.suppress(OSError, ImportError, AttributeError, TypeError, ValueError):
            path: Any = self._file or Path(*self._source.split(".")).with_suffix(".py")
            if not path.is_file():
                path = Path(importlib.util.find_spec(self._source).origin)  # type: ignore[union-attr, arg-type]
            return hashlib.sha256(path.read_bytes()).hexdigest()
        return None

    @contextlib.contextmanager
    def imports(self) -> Iterator[None]:
        """Puts the code's own modules in the place of any others of their names, for a while."""
        if not self._file:
            yield
            return
        folder = self._file.parent
        names = {each.name.removesuffix(".py") for each in folder.iterdir()} | self._modules.keys()
        others = _take_modules(names)
        sys.modules.update(self._modules)
        sys.path.insert(0, str(folder))
        try:
            yield
        finally:
            sys.path.remove(str(folder))
            self._modules = _take_modules(names)
            sys.modules.update(others)


def _take_modules(names: set[str]) -> dict[str, ModuleType]:
    """Takes the modules of those names out of `sys.modules`, unless they are installed."""
    tops = {name for name in names & sys.modules.keys() if not _is_installed(name)}
    found = [name for name in sys.modules if name.partition(".")[0] in tops] if tops else []
    return {name: sys.modules.pop(name) for name in found}


def _is_installed(name: str) -> bool:
    if name in (*sys.stdlib_module_names, "__main__", "llk_env", "llk_agents", "llk_cli"):
        return True
    path = Path(getattr(sys.modules[name], "__file__", None) or "")
    return "site-packages" in path.parts or path.is_relative_to(sysconfig.get_path("purelib"))
