"""Playing in a window or a terminal, and watching."""
