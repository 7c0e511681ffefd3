"""A module for each subcommand. It parses flags and prints; its docstring is its help."""
