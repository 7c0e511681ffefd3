"""Playing and watching: one controller over the environment, and its three faces."""
