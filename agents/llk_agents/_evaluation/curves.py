"""Learning curves: from runs' folders, shipped networks, and users' CSV files."""

import csv
import json
import re
from pathlib import Path

from llk_agents._evaluation.entrants import seed_folders
from llk_agents._evaluation.plots import Curve
from llk_agents._evaluation.reports import BASELINES, method_name
from llk_agents._networks import shipped
from llk_env.toolkit import checked_id, checks, read_text

COLUMNS = ("env", "seed", "steps", "clear_rate")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. \u00a0\u202f'])\d{3}(\1\d{3})*")  # such as 100,000


def curves_of(source: str, encoding: str | None = None) -> list[Curve]:
    """`source` is a shipped network's name, a run's folder, a folder of seeds, or a CSV file."""
    if source in shipped.NETWORKS:
        paths = sorted(shipped.FOLDER.glob(f"{source}-*.json"))
        return [_stored(source, path, path) for path in paths]
    if Path(source).is_file():
        return _from_csv(Path(source), encoding)
    if not (seeds := seed_folders(source)):
        folder = Path(source)
        return [_stored(folder.resolve().name, folder / "policy.json", folder / "checkpoint.json")]
    runs = [
        _stored(source, each / "policy.json", each / "checkpoint.json") for each in seeds.values()
    ]
    return [run._replace(label=method_name(source, run.env)) for run in runs]


def baseline_curves() -> list[Curve]:
    paths = sorted(BASELINES.glob("*.csv"))
    return [
        curve._replace(label=f"protocol {path.stem}") for path in paths for curve in _from_csv(path)
    ]


def _stored(label: str, policy: Path, checkpoint: Path) -> Curve:
    try:
        env = json.loads(policy.read_bytes())["env"]
        progress = json.loads(checkpoint.read_bytes())["progress"]
        return curve_of(env, label, progress["history"], progress["baselines"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{policy.parent} is not a run's folder: {error}") from None


def curve_of(
    env: str, label: str, history: list[dict[str, float]], baselines: dict[str, float]
) -> Curve:
    steps, rates = ([row[key] for row in history] for key in ("steps", "valid_clear_rate"))
    return Curve(env, label, steps, rates, baselines)


def _named(fields: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", field.strip().lower()) for field in fields]


def _from_csv(path: Path, encoding: str | None = None) -> list[Curve]:
    """Lines above the header are passed over, as are other columns and a repeated header."""
    lines = read_text(path, encoding).split("\n")
    runs: dict[tuple[str, float], dict[float, float]] = {}
    header, marks = list[str](), ",;\t|"
    for number, line in enumerate(lines, 1):
        try:
            for mark in marks:
                fields = next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])
                if is_header := set(COLUMNS) <= set(_named(fields)):
                    header, marks = _named(fields), mark
                    break
            if header and not is_header and "".join(fields).strip():
                if len(fields) < len(header) or "".join(fields[len(header) :]).strip():
                    raise ValueError(f"it has {len(fields)} fields, but the header {len(header)}")
                env, seed, steps, rate = (fields[header.index(key)].strip() for key in COLUMNS)
                run = runs.setdefault((checked_id("env", env), _number("seed", seed)), {})
                if run.setdefault(_number("steps", steps), value := _rate(rate)) != value:
                    raise ValueError(f"seed {seed} of {env} has two clear rates at {steps} steps")
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}: line {number}: {error}") from None
    if not runs:
        raise ValueError(f"{path}: a curve needs rows under the columns {', '.join(COLUMNS)}")
    return [
        Curve(env, path.stem, sorted(run), [run[steps] for steps in sorted(run)], {})
        for (env, _), run in runs.items()
    ]


def _number(name: str, text: str) -> float:
    """A count, which is whole, so that any mark before three digits parts thousands."""
    try:
        number = float(
            re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text.replace(",", ".")
        )
    except ValueError:
        number = -1
    if not (number >= 0 and float(number).is_integer()):
        raise ValueError(f"{name} must be a whole number from 0, got {checks.shown(text)}")
    return number


def _rate(text: str) -> float:
    try:
        rate = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise ValueError(f"clear_rate must be from 0 to 1, got {checks.shown(text)}")
    return rate
