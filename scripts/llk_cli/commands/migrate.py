"""Convert an earlier release's pickled environment or SB3 zip.

example:
  llk migrate old.pickle new.pickle

OLD is not touched. A pickle can run code when it is read, so convert only files that you trust.
Runs, results, states and recipes need no conversion.
"""

import argparse
import gzip
import io
import pickle
import re
import zipfile
import zlib
from pathlib import Path

import cloudpickle

from llk_agents.upgrades.pickles import unpickled
from llk_agents.upgrades.zips import migrate_members
from llk_agents.zip_files import members_of, zipped
from llk_env.core.targets import check_writable
from llk_env.core.writing import write_whole

USAGE = "OLD NEW"
_UNKNOWN = "is neither a pickled environment of llk-env, nor a zip of stable-baselines3"
_BAD_ARCHIVE = (zlib.error, zipfile.BadZipFile, gzip.BadGzipFile, EOFError)
_BAD_PICKLE = (pickle.UnpicklingError, AttributeError, ImportError, LookupError, ValueError)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD", help="a pickle, gzipped or not, or a zip")
    parser.add_argument("new", type=Path, metavar="NEW", help="a file that is not there yet")


def run(options: argparse.Namespace) -> None:
    if options.new.exists():
        raise ValueError(f"{options.new} already exists; choose another name")
    check_writable(options.new)
    try:
        converted = migrated(options.old.read_bytes())
    except _BAD_ARCHIVE + _BAD_PICKLE as error:
        cause = "" if str(error) == _UNKNOWN else f", or is damaged: {error}"
        raise ValueError(f"{options.old} {_UNKNOWN}{cause}") from None
    write_whole(options.new, converted)
    print(f"Wrote {options.new}")


def migrated(data: bytes) -> bytes:
    if data.startswith(b"PK"):
        return _migrated_zip(data)
    if data.startswith(b"\x1f\x8b"):
        return gzip.compress(migrated(gzip.decompress(data)), mtime=0)
    # So that no other pickle is run.
    if not re.search(rb"llk_env:LianLianKan(Vector)?Env|LianLianKan(Vector)?Env\W", data):
        raise ValueError(_UNKNOWN)
    return cloudpickle.dumps(unpickled(data))


def _migrated_zip(data: bytes) -> bytes:
    members = members_of(io.BytesIO(data))
    if "_stable_baselines3_version" not in members:
        raise ValueError(_UNKNOWN)
    migrate_members(members)
    return zipped(members)
