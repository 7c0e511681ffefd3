"""Lets the solver try the undecided `unfiltered` boards again: python tools/update_verdicts.py.

It adds the new proofs to the sets' files, and keeps every old one. It also says how many of the
`open` boards the solver decides; that set stores no verdicts.
"""

from collections import Counter
from pathlib import Path

from llk_agents.set_building import shipped_sets, write_sets
from llk_env import ENV_IDS, Task, load_boards
from llk_env.boards.frozen import FOLDER, MARKS, VERDICTS
from llk_env.planning import Model
from llk_env.planning.solver import STATUSES

NODES = 2_000_000  # the budget of the policy `solver`


def update(env_id: str) -> None:
    content, model = shipped_sets(env_id) or {}, Model(Task.from_id(env_id).rules)
    entry = content["sets"]["unfiltered"]
    marks = list(entry["verdicts"])
    undecided = [index for index, mark in enumerate(marks) if VERDICTS[mark] == "unknown"]
    verdicts = model.verdicts(load_boards(env_id, "unfiltered")[undecided], NODES)
    for index, verdict in zip(undecided, verdicts.tolist(), strict=True):
        marks[index] = MARKS[STATUSES[verdict]]
    entry["verdicts"] = "".join(marks)
    write_sets(content, Path(str(FOLDER), f"{env_id}.json"))
    print(env_id, "unfiltered:", dict(Counter(VERDICTS[mark] for mark in marks)))
    if "open" in content["sets"]:
        verdicts = model.verdicts(load_boards(env_id, "open"), NODES)
        print(env_id, "open:", dict(Counter(STATUSES[each] for each in verdicts.tolist())))


if __name__ == "__main__":
    for each in ENV_IDS:
        update(each)
