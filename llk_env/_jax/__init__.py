"""The game as pure JAX functions: the one place where the rules are written a second time."""
