"""The zips of stable-baselines3, as far as they can be read without running any of their code."""

import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

from llk_agents.upgrades.runs import upgraded_record
from llk_agents.zip_files import members_of
from llk_env.core import checks
from llk_env.core.reading import naming_damage

BEST, LAST, CURVE = "best.zip", "last.zip", "curve.csv"  # the files of a `ValidCallback`
RECORD, SCALER = "llk_record.json", "vecnormalize.pkl"  # what it adds to SB3's members of a zip
STAMP = "llk_training"  # the attribute in which it notes on a model where that has trained
RECORD_VERSION = 2


def zip_named(text: str) -> str | None:
    """The file that `PPO.load(text)` reads, or the best model in a `ValidCallback`'s folder."""
    for path in (text, f"{text}.zip"):
        if os.path.isfile(path) and (path.lower().endswith(".zip") or zipfile.is_zipfile(path)):
            return path
    best = os.path.join(text, BEST)
    return best if text and os.path.isfile(best) else None


def read_record(path: Path) -> dict[str, Any] | None:
    """Reads the record of a run from a zip, if a `ValidCallback` wrote that zip."""
    if (data := member_of(path, RECORD)) is None:
        return None
    with naming_damage(path):
        record = dict(json.loads(data))
    checks.version(str(path), record.get("version"), RECORD_VERSION)
    with naming_damage(path, SyntaxError):
        return upgraded_record(record)


def read_stamp(path: Path) -> dict[str, Any]:
    """Reads what a `ValidCallback` noted on a model before that was saved, if anything."""
    data = member_of(path, "data") or b""
    with naming_damage(path, AttributeError):
        return dict(json.loads(data).get(STAMP, {}))


def member_of(path: Path, name: str) -> bytes | None:
    try:
        members = members_of(path, ("data", name))
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise ValueError(f"{path} is no zip of stable-baselines3: {error}") from None
    if "data" not in members:
        raise ValueError(f"{path} is no zip of stable-baselines3: it holds no model")
    return members.get(name)
