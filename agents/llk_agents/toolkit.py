"""What `llk_cli` uses of this package beyond its public names.

This list keeps it out of the private modules. It is not promised to users.
"""

from llk_agents._evaluation.plots import check_can_plot, plot_curves
from llk_agents._evaluation.reports import curves, with_training
from llk_agents._evaluation.set_building import (
    build_sets,
    shipped_sets,
    verify_sets,
    write_plans,
    write_sets,
)
from llk_agents._evaluation.tables import ask
from llk_agents._learning.entry import recipe_of_run
from llk_agents._learning.recipe import shipped_recipes
from llk_agents._policies.loading import users_object
from llk_agents._policies.protocol import described
from llk_agents._progress import progress_bar

__all__ = [
    "ask",
    "build_sets",
    "check_can_plot",
    "curves",
    "described",
    "plot_curves",
    "progress_bar",
    "recipe_of_run",
    "shipped_recipes",
    "shipped_sets",
    "users_object",
    "verify_sets",
    "with_training",
    "write_plans",
    "write_sets",
]
