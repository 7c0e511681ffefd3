"""What is made of evaluations and runs: a table over several ids, plots, and the report's page."""
