"""Writes the folder of a `ValidCallback`: its two zips, its curve, and any scale."""

import csv
import io
import json
import pickle
from pathlib import Path
from typing import Any

from llk_agents.evaluation.curve_files import CHANGES, COLUMNS, START
from llk_agents.runs.seeds import seed_of
from llk_agents.runs.zips import BEST, CURVE, LAST, RECORD, SCALER
from llk_agents.zip_files import members_of, zipped
from llk_env.core.writing import write_if_free, write_whole

Record = dict[str, Any]


def write_run(folder: Path, record: Record, model: Any, is_best: bool) -> None:
    """Saves a model as the last one, and perhaps as the best, and brings the record up to date.

    The record in `best.zip` is the run's. It is written first, so a kill leaves it the newest.
    """
    model.save(saved := io.BytesIO())
    scaler = model.get_vec_normalize_env()
    members = members_of(saved) | ({SCALER: pickle.dumps(scaler)} if scaler else {})
    _write_zip(folder / BEST, members if is_best else members_of(folder / BEST), record)
    _write_zip(folder / LAST, members, record | {"checkpoint_steps": record["steps"]})
    if scaler:
        write_whole(folder / SCALER, members[SCALER])
    seed = (seed_of(folder) or 0) if model.seed is None else model.seed
    write_if_free(folder / CURVE, lambda: _write_curve(folder / CURVE, record, seed))


def _write_zip(path: Path, members: dict[str, bytes], record: Record) -> None:
    write_whole(path, zipped(members | {RECORD: json.dumps(record).encode()}))


def _write_curve(path: Path, record: Record, seed: int) -> None:
    game = record["validation"]
    more = {CHANGES: game[CHANGES]} if game[CHANGES] else {}
    more |= {} if record["is_counted"] else {START: "unknown"}
    writer = csv.writer(text := io.StringIO())
    writer.writerow([*COLUMNS, *more])
    writer.writerows([game["env"], seed, *row, *more.values()] for row in record["curve"])
    write_whole(path, text.getvalue().encode())
