"""What `llk_cli` uses of this package beyond its public names. Not promised to users."""

from llk_agents._evaluation import curves, plots, reports, results, set_building
from llk_agents._evaluation.players import ask
from llk_agents._learning.entry import recipe_of_run
from llk_agents._learning.recipe import shipped_recipes
from llk_agents._policies.loading import users_object
from llk_agents._progress import progress_bar

__all__ = [
    "ask", "curves", "plots", "progress_bar", "recipe_of_run", "reports", "results", "set_building",
    "shipped_recipes", "users_object",
]  # fmt: skip
