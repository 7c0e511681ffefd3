"""What a random legal move scores in the two Inspect tasks: python tools/score_random_moves.py."""

from statistics import fmean

from llk_agents import evaluate
from llk_env.language import puzzles
from llk_env.tasks.ids import SMALL_IDS

if __name__ == "__main__":
    print(
        "| id | `winning`, in `puzzles` | `cleared`, on all 1,000 boards of `game` |\n|---|---|---|"
    )
    for env_id in SMALL_IDS:
        rows = puzzles(env_id, 300, decisive=True, boards="test")
        winning = fmean(len(row["winning"]) / len(row["legal"]) for row in rows)
        (result,) = evaluate("random", env_id, boards="test").results
        print(f"| `{env_id}` | {winning:.3f} | {result['clear_rate']:.3f} |")
