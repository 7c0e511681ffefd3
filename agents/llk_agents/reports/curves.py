"""Learning curves: from runs' folders, shipped networks, and users' CSV files."""

import csv
import functools
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from llk_agents.evaluation.curve_files import CHANGES, COLUMNS, START, validation_changes
from llk_agents.evaluation.evaluate import evaluate
from llk_agents.networks import shipped
from llk_agents.networks.catalog import SHIPPED_TRACKS
from llk_agents.policies.sources import Source, check_is_not_shadowed
from llk_agents.reports.baselines import BASELINES
from llk_agents.runs.claims import settle
from llk_agents.runs.folder import Progress
from llk_agents.runs.record import Run, check_one_method, read_run, read_seeds
from llk_agents.runs.zips import BEST, CURVE
from llk_env import Setup
from llk_env.core import checks
from llk_env.core.reading import read_text
from llk_env.tasks.ids import PRESETS, arguments_of_id, bare_id

REFERENCES = ("random", "first")
Sources = Sequence[Any] | Mapping[str, Any]


class Curve(NamedTuple):
    """One run. Those with the same game and label are one method's."""

    game: str  # the id, with any arguments that give it other boards to be validated on
    label: str
    steps: Sequence[float]
    rates: Sequence[float]
    baselines: dict[str, float]


def read_curves(
    sources: Sources, baselines: bool = False, encoding: str | None = None
) -> list[Curve]:
    curves: list[Curve] = []
    for label, source in _labelled(sources):
        curves += _curves_of(source, label, encoding)
    games = {curve.game for curve in curves}
    for path in sorted(BASELINES.glob("*.csv")) if baselines else ():
        ours = _from_csv(path, f"protocol {path.stem}", None)
        curves += [curve for curve in ours if curve.game in games or not games]
    if not curves:
        raise ValueError("name at least one run, or the baselines")
    return curves


def _labelled(sources: Sources) -> list[tuple[str, str]]:
    """Labels each source: by default with its path, or a CSV file's stem if that is unique."""
    if isinstance(sources, Mapping):
        lists = {
            key: one if isinstance(one, list | tuple) else [one] for key, one in sources.items()
        }
        return [(str(label), os.fspath(each)) for label in lists for each in lists[label]]
    given = [sources] if isinstance(sources, str | os.PathLike) else sources
    pairs = [each if isinstance(each, tuple) else (None, os.fspath(each)) for each in given]
    names = [label or (Path(each).stem if os.path.isfile(each) else each) for label, each in pairs]
    return [
        (name if label or names.count(name) == 1 else source, source)
        for name, (label, source) in zip(names, pairs, strict=True)
    ]


def references_of(curves: Sequence[Curve]) -> dict[str, float]:
    """What `random` and `first` clear of the boards that one game's curves were measured on."""
    stored = {name: rate for curve in curves for name, rate in curve.baselines.items()}
    if (game := curves[0].game) in PRESETS:
        stored |= {name: _rate_on_valid(name, game) for name in REFERENCES if name not in stored}
    return {name: stored[name] for name in REFERENCES if name in stored}


@functools.cache
def _rate_on_valid(policy: str, env_id: str) -> float:
    return evaluate(Source("built in", policy), env_id, boards="valid").results[0]["clear_rate"]


def _curves_of(source: str, label: str, encoding: str | None) -> list[Curve]:
    if source in SHIPPED_TRACKS:
        check_is_not_shadowed(source)
        made = map(shipped.read_description, sorted(shipped.FOLDER.glob(f"{source}-*.json")))
        return [_of_shipped(each, label) for each in made]
    if (path := Path(source)).is_file():
        return _from_csv(path, label, encoding)
    settle(path)
    if not (seeds := read_seeds(path)):
        if (path / CURVE).is_file() and not (path / BEST).exists():
            return _from_csv(path / CURVE, label, encoding)
        run = read_run(path) or Run(source)
        return [curve_of(run, f"{label} (unfinished)" if run.is_finished is False else label)]
    unfinished = [seed for seed, run in seeds.items() if run.is_finished is False]
    check_one_method(source, [run for seed, run in seeds.items() if seed not in unfinished])
    return [
        curve_of(run, f"{label}, seed {seed} (unfinished)" if seed in unfinished else label)
        for seed, run in seeds.items()
        if seed not in unfinished or run.curve
    ]


def _of_shipped(description: dict[str, Any], label: str) -> Curve:
    progress = Progress.of(description)
    steps, rates = ([row[key] for row in progress.history] for key in ("steps", "valid_clear_rate"))
    return Curve(description["env"], label, steps, rates, progress.baselines)


def curve_of(run: Run, label: str) -> Curve:
    """Makes a run's curve, which starts at the steps that its network already had."""
    if not run.curve:
        raise ValueError(
            f"{run.name} has no curve: it is not a run's folder, has no checkpoint, or had no "
            "boards to be validated on"
        )
    steps, rates = map(list, zip(*run.curve, strict=True))
    return Curve(
        _validated_on(run), _said(label, run.steps is not None), steps, rates, run.baselines
    )


def _validated_on(run: Run) -> str:
    """Names a run's id, with any arguments that give it other boards to be validated on."""
    if run.validation:
        env_id, changes = run.validation["env"], run.validation[CHANGES]
    else:
        setup = Setup(**run.game or {})
        env_id, changes = setup.env_id, validation_changes(setup)
    return f"{env_id}, {changes}" if changes else env_id


def _said(label: str, is_counted: bool) -> str:
    return label if is_counted else f"{label} (steps from an unknown start)"


def _named(fields: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", field.strip().lower()) for field in fields]


def _from_csv(path: Path, label: str, encoding: str | None) -> list[Curve]:
    """Reads a file's curves. It passes over titles, other columns and a repeated header."""
    runs: dict[tuple[str, int, bool], dict[int, float]] = {}
    header: list[str] = []
    marks = ",;\t|"
    for number, line in enumerate(read_text(path, encoding).split("\n"), 1):
        try:
            for mark in marks:
                fields = next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])
                if is_header := set(COLUMNS) <= set(_named(fields)):
                    header = _named(fields)
                    marks = mark
                    break
            if header and not is_header and "".join(fields).strip():
                if len(fields) < len(header) or "".join(fields[len(header) :]).strip():
                    raise ValueError(f"it has {len(fields)} fields, but the header {len(header)}")
                env, seed, steps, rate = (fields[header.index(key)].strip() for key in COLUMNS)
                _check_id(env)
                changes = fields[header.index(CHANGES)] if CHANGES in header else ""
                changes = " ".join(changes.split())
                game = f"{bare_id(env)}, {changes}" if changes else bare_id(env)
                is_counted = START not in header or fields[header.index(START)] != "unknown"
                run = runs.setdefault((game, _count("seed", seed), is_counted), {})
                if run.setdefault(_count("steps", steps), value := _rate(rate)) != value:
                    raise ValueError(f"seed {seed} of {env} has two clear rates at {steps} steps")
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}: line {number}: {error}") from None
    if not runs:
        raise ValueError(f"{path}: a curve needs rows under the columns {', '.join(COLUMNS)}")
    return [
        Curve(env, _said(label, is_counted), sorted(run), [run[steps] for steps in sorted(run)], {})
        for (env, _, is_counted), run in runs.items()
    ]


def _check_id(env: str) -> None:
    """Checks an id of ours. A variant's is only a name, so that no file can import a module."""
    if not env or bare_id(env).startswith("LianLianKan"):
        arguments_of_id(bare_id(env), "env")


def _count(name: str, text: str) -> int:
    """Reads a count as Python or a spreadsheet writes it. "100.000" could be either of two."""
    is_number = re.fullmatch(r"\d{1,18}([.,]0{1,2})?|\d([.,]\d+)?[eE]\+?\d{1,2}", text)
    if is_number and (number := float(text.replace(",", "."))).is_integer():
        return int(number)
    raise ValueError(
        f"{name} must be a whole number from 0, with no thousands mark; got {checks.shown(text)}"
    )


def _rate(text: str) -> float:
    try:
        rate = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise ValueError(f"clear_rate must be from 0 to 1, got {checks.shown(text)}")
    return rate
