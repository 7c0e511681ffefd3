"""Verify the frozen board sets, or search for those of a new id.

examples:
  llk boards --env LianLianKan-Inward-8x12-v0 --out verified
  llk boards --env LianLianKan-v0 --search --out rebuilt

Verifying deals a set's seeds again, checks its checksum and replays its winning plans, if there
are any. A search also writes the plans that it finds, to DIR/plans.
"""

import argparse
from pathlib import Path

from llk_agents import set_building
from llk_agents.tables import Table
from llk_cli import flags
from llk_cli.output import print_result
from llk_env import ENV_IDS, HIDDEN_IDS
from llk_env.core import checks
from llk_env.core.targets import check_is_no_input, check_writable
from llk_env.tasks.ids import full_id

USAGE = "--out DIR [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--env", action="append", type=full_id, metavar="ID", help="repeatable; by default all")
    add("--out", type=Path, required=True, metavar="DIR", help="gets a JSON file for each id")
    add("--search", action="store_true", help="search anew; today's solver may keep other deals")
    add("--plans", type=Path, metavar="DIR", help="to replay (./plans)")
    flags.add_pool(parser)
    flags.add_json(parser)


def run(options: argparse.Namespace) -> None:
    if options.plans and not options.plans.is_dir():
        raise ValueError(f"--plans: there is no folder {options.plans}")
    stored = options.plans or Path("plans")
    pool = flags.given(options, "workers", "ray_address")
    for target in (options.out, options.out / "plans") if options.search else (options.out,):
        check_is_no_input(target, [stored])
    options.out.mkdir(parents=True, exist_ok=True)
    results = []
    ids = [checks.choice("--env", each, ENV_IDS + HIDDEN_IDS) for each in options.env or ENV_IDS]
    for env_id in ids:
        if env_id in HIDDEN_IDS:
            raise ValueError(f"{env_id} has no sets of its own: it shares its twin's")
        name = f"{env_id}.json"
        check_writable(options.out / name)
        sets = as_shipped = set_building.shipped_sets(env_id)
        if sets is None or options.search:
            sets, plans = set_building.build_sets(env_id, progress=True, **pool)
            replayed = None
            (options.out / "plans").mkdir(exist_ok=True)
            set_building.write_plans(env_id, plans, options.out / "plans" / name)
        else:
            replayed = set_building.verify_sets(env_id, stored / name)
        set_building.write_sets(sets, options.out / name)
        about = {"env": env_id, "file": str(options.out / name), "as_shipped": sets == as_shipped}
        results.append(about | {"plans_replayed": replayed})
    print_result(options, {"results": results}, Table("", results).as_text())
