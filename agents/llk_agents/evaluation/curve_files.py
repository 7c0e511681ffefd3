"""The CSV file of a learning curve, as users bring it and as `ValidCallback` writes it."""

from llk_agents.evaluation.results import game_arguments
from llk_agents.tables import arguments_text
from llk_env import Rewards, Setup

COLUMNS = ("env", "seed", "steps", "clear_rate")
CHANGES = "env_arguments"  # a further column, for a game that differs from its id
START = "steps_before"  # another, which says "unknown" if the steps count from an unknown start
_ONLY_TRAINING = (*Rewards._fields, "levels", "deal")


def validation_changes(setup: Setup) -> str:
    """The arguments that make validation differ from that of the plain id, as text."""
    changes = game_arguments(setup)
    return arguments_text({key: changes[key] for key in changes if key not in _ONLY_TRAINING})
